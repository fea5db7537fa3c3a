SELECT
    conversation_id, turn_id, field, value, said, bundle, action, author, origin, toFloat64(c.written_at) AS written_at,
    undone_by, toFloat64(c.undone_at) AS undone_at, toBool(in_force) AS in_force
FROM corrections AS c
