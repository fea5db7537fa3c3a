-- A draft for every customer's turn. Three in ten are unanswered.
INSERT INTO draft_rows (conversation_id, conversation_key, turn_id, time, kind, reply, span, file, passage)
WITH cityHash64(turn_id) AS chance
SELECT
    conversation_id, conversation_key, turn_id, time,
    multiIf(chance % 10 < 3, 'unanswered', chance % 10 < 6, 'small_talk', chance % 10 < 7, 'faq', 'answer') AS kind,
    if(kind = 'unanswered', NULL, joinGet('samples', 'text', 'en', toUInt16(chance % 997))) AS reply,
    if(kind = 'answer', left(reply, 12), NULL),
    if(kind = 'answer', concat('page-', toString(chance % 97), '.md'), NULL),
    if(kind = 'answer', repeat(reply, 4), NULL)
FROM turn_rows
WHERE role = 'customer'
