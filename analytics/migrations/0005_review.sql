-- How the models are doing. docs/views.md describes each column.

-- The mean of a column is its figure, over any set of turns.
CREATE OR REPLACE VIEW turn_health AS
SELECT
    conversation_id, time, queue, channel, language, bundle,
    0.5 + abs(p_negative - 0.5) AS sentiment_confidence,
    intent_confidence,
    empty(intent) AS no_intent,
    isNull(sentiment) AS unscored
FROM model_turns
WHERE role = 'customer';

-- A turn of the random sample stays in it when someone later corrects it elsewhere, and the later word is the truth.
CREATE OR REPLACE VIEW judgements AS
SELECT
    any(c.conversation_id) AS conversation_id, time, turn_id, field,
    argMax(c.value, (written_at, action)) AS value,
    argMin(c.said, (origin != 'audit', written_at, action)) AS said,
    argMin(c.bundle, (origin != 'audit', written_at, action)) AS bundle,
    argMax(c.origin, (written_at, action)) AS last_origin,
    value != said AS changed,
    max(origin = 'audit') AS audited
FROM corrections AS c
WHERE isNull(undone_at)
GROUP BY time, turn_id, field;

-- Wilson's interval. Turns of one conversation tend to be right or wrong together, so they count as fewer.
-- The steps are nested because ClickHouse copies an alias's whole expression wherever it is used.
CREATE OR REPLACE VIEW accuracy AS
WITH
    1.96 AS z,
    (share + z * z / (2 * size)) / (1 + z * z / size) AS centre,
    z * sqrt(share * (1 - share) / size + z * z / (4 * size * size)) / (1 + z * z / size) AS half
SELECT bundle, measure, conversations, turns, agreed, share, greatest(centre - half, 0) AS low, least(centre + half, 1) AS high
FROM (
    WITH sum(r * r) - 2 * share * sum(r * n) + share * share * sum(n * n) AS spread
    SELECT
        bundle, measure, count() AS conversations, sum(n) AS turns, sum(r) AS agreed, agreed / turns AS share,
        turns / greatest(spread / greatest(turns * share * (1 - share), 1e-9), 1) AS size
    FROM (
        WITH replaceOne(value[1], 'very_', '') AS true_side, replaceOne(said[1], 'very_', '') AS side
        SELECT bundle, measure, count() AS n, countIf(if(field = 'sentiment', side = true_side, NOT changed)) AS r
        FROM judgements
        ARRAY JOIN arrayFilter(
            (name, applies) -> applies,
            [field, 'negative_recall', 'negative_precision', 'intent_recall'],
            [true, field = 'sentiment' AND true_side = 'negative', field = 'sentiment' AND side = 'negative', field = 'intent' AND notEmpty(value)]
        ) AS measure
        WHERE audited
        GROUP BY bundle, measure, conversation_id
    )
    GROUP BY bundle, measure
);
