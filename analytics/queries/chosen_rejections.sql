FROM rejections AS r
WHERE startsWith(source, concat({topic:String}, '/'))
    AND ({reason:String} = '' OR reason = {reason:String})
    AND r.received >= fromUnixTimestamp64Micro({since:Int64}) AND r.received < fromUnixTimestamp64Micro({until:Int64})
    AND
-- include in_offsets
