-- A run that finds the turns of the last `days` a little more negative.
INSERT INTO relabel_rows
SELECT
    'benchmark', conversation_id, conversation_key, turn_id, time,
    if(sentiment = 'neutral' AND score < -0.2, 'negative', sentiment), p_negative, score, intent, intent_confidence, faq,
    topic, 'replayed'
FROM turn_rows
WHERE time > now() - toIntervalDay({days:UInt32})
