SELECT
    run, state, bundle, folder, reading, source, spans, toUnixTimestamp64Micro(r.since) AS since,
    toUnixTimestamp64Micro(r.until) AS until, toUnixTimestamp64Micro(r.started) AS started, p.offsets AS reached
FROM runs AS r
LEFT JOIN (SELECT run, groupArray((partition, reached)) AS offsets FROM progress_rows FINAL GROUP BY run) AS p USING (run)
WHERE {run:String} = '' OR run = {run:String}
ORDER BY r.started
