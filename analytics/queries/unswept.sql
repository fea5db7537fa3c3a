SELECT DISTINCT conversation_key AS key
FROM {table:Identifier}
WHERE conversation_key IN (SELECT conversation_key FROM erasure_rows)
