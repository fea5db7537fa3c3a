-- An old turn that was stored lately. Any other leaves `records` along with the skipped rows of its day.
INSERT INTO skipped_rows (source, partition, offset, received, reason, detail, written_at)
SELECT source, partition, offset, written_at, 'expired', '', written_at
FROM turn_rows
WHERE time < fromUnixTimestamp64Micro({horizon:Int64}) AND written_at >= fromUnixTimestamp64Micro({horizon:Int64})
