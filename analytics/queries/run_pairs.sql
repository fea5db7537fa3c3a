-- Each live turn of a run's range beside the run's label. Merging the sorted sides keeps millions out of memory.
FROM (
    SELECT * FROM live_turns
    WHERE source = {source:String}
        AND time BETWEEN fromUnixTimestamp64Micro({since:Int64}) AND fromUnixTimestamp64Micro({until:Int64})
        AND
-- include to_replay
) AS t
LEFT JOIN (SELECT *, true AS found FROM run_labels WHERE run = {run:String}) AS r ON t.time = r.time AND t.turn_id = r.turn_id
