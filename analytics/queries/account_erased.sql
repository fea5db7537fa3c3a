INSERT INTO skipped_rows (source, partition, offset, received, reason, detail)
SELECT source, partition, offset, written_at, 'erased', ''
FROM turn_rows
WHERE conversation_key IN {keys:Array(UInt64)}
