-- Asked before every draft. A resend that has no time of its own takes its record's, hence the hour either side.
WITH fromUnixTimestamp64Micro({time:Int64}) AS said
SELECT 'erased' AS reason FROM erasure_rows WHERE conversation_key = {key:UInt64}
UNION ALL
SELECT 'expired' FROM retention WHERE horizon > said
UNION ALL
SELECT 'duplicate' FROM draft_rows
WHERE time BETWEEN said - INTERVAL 1 HOUR AND said + INTERVAL 1 HOUR AND turn_id = {turn_id:String}
