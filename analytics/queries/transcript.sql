SELECT
    conversation_id, turn_id, toFloat64(t.time) AS time, role, agent_id, language,
    if(lengthUTF8(t.text) > {characters:UInt32}, concat(leftUTF8(t.text, {characters:UInt32}), '…'), t.text) AS text,
    sentiment, p_negative, score, intent, intent_confidence, faq, corrected
FROM turns AS t
WHERE
-- include of_conversations
ORDER BY conversation_id, t.time, position
LIMIT {each:UInt32} BY conversation_id
