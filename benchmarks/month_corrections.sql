-- A third of these are in the random sample, and a fifth change the label.
INSERT INTO correction_rows (conversation_id, conversation_key, turn_id, time, field, value, action, author, origin, said, bundle)
SELECT
    conversation_id, conversation_key, turn_id, time, 'sentiment',
    [if(cityHash64(turn_id, 'wrong') % 5 = 0, 'negative', assumeNotNull(sentiment))], turn_id, 'benchmark',
    if(cityHash64(turn_id, 'audit') % 3 = 0, 'audit', 'review'), [assumeNotNull(sentiment)], bundle
FROM live_turns
WHERE role = 'customer' AND cityHash64(turn_id) % 500 = 0
