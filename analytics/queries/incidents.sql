SELECT
    number, revision, kind, slices, toUnixTimestamp(i.began) AS began, toUnixTimestamp(i.opened) AS opened,
    toUnixTimestamp(i.resolved) AS resolved, lasting, conversations, negative, usual
FROM incidents AS i
ORDER BY number
