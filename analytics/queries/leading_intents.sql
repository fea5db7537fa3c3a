SELECT request AS intent, count() AS conversations, round(avg(c.score), 2) AS score
FROM conversations AS c
ARRAY JOIN arrayDistinct(arrayMap(path -> path[1], c.intents)) AS request
GROUP BY request
ORDER BY conversations DESC, intent
LIMIT 8
