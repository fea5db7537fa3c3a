SELECT conversation_id, turn_id, field, value, toBool(changed AND last_origin = 'transcript') AS spotted
FROM judgements
WHERE (audited OR NOT {held_out:Bool}) AND {held_out:Bool} =
-- include held_out
ORDER BY time DESC, turn_id, field
LIMIT {most:UInt32}
