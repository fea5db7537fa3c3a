SELECT source, partition, offset, toUnixTimestamp64Micro(r.received) AS received, reason, detail, status
-- include chosen_rejections
    AND status IN {statuses:Array(String)}
    AND (source, partition, offset) > ({source:String}, {partition:Int64}, {offset:Int64})
ORDER BY source, partition, offset
LIMIT 1 BY source, partition, offset
LIMIT {most:UInt32}
