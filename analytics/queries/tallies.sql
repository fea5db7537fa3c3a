SELECT
    {by:Identifier} AS name,
    count() AS conversations,
    countIf(is_scored) AS scored,
    countIf(is_negative) AS negative,
    countIf(s.at_risk) AS at_risk
FROM (
    -- include selected
) AS s
GROUP BY name
ORDER BY conversations DESC, name
