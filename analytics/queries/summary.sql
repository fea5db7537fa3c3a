SELECT
    count() AS conversations,
    sum(c.turns) AS turns,
    sum(c.scored_turns) AS scored_turns,
    sum(c.negative_turns) AS negative_turns,
    countIf(c.trend = 'improving') AS improving,
    countIf(c.trend = 'worsening') AS worsening
FROM summaries AS c
