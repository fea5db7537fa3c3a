SELECT
    days,
    toFloat64(r.horizon) AS horizon,
    (SELECT groupArray(conversation_key) FROM erasure_rows WHERE conversation_key IN {keys:Array(UInt64)}) AS erased,
    (SELECT toUnixTimestamp64Micro(max(at)) FROM mark_rows WHERE name = 'loaded') AS loaded
FROM retention AS r
