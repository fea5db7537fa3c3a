SELECT
    conversation_id, conversation_key, turn_id, toString(t.time) AS time, bundle,
    map('sentiment', arrayFilter(x -> x != '', [ifNull(sentiment, '')]), 'intent', intent, 'faq', arrayFilter(x -> x != '', [ifNull(faq, '')])) AS said
FROM model_turns AS t
WHERE role = 'customer' AND toString(turn_id) IN {turns:Array(String)} AND
-- include of_conversations
