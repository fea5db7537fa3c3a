-- include correction_columns
ORDER BY c.written_at DESC, action, turn_id, field
LIMIT {skip:UInt32}, {count:UInt32}
