-- What users read. docs/views.md describes each column.

CREATE OR REPLACE VIEW turns AS
SELECT
    conversation_id, turn_id, position, time, role, text, message_id, agent_id, queue, channel, language, attributes,
    sentiment, p_negative, score, intent, intent_confidence, faq, topic, bundle,
    ifNull(sentiment IN ('very_negative', 'negative'), 0) AS is_negative,
    source, partition, offset, written_at
FROM turn_rows FINAL;

-- Start, end and order go by each turn's own time. Arrival only breaks ties.
CREATE OR REPLACE VIEW conversations AS
SELECT
    t.conversation_id AS conversation_id,
    min(t.time) AS started,
    max(t.time) AS ended,
    count() AS turns,
    countIf(t.role = 'customer') AS customer_turns,
    count(t.sentiment) AS scored_turns,
    countIf(t.is_negative) AS negative_turns,
    argMin(t.sentiment, (t.time, t.position)) AS start_sentiment,
    argMax(t.sentiment, (t.time, t.position)) AS end_sentiment,
    argMin(t.score, (t.time, t.position)) AS start_score,
    argMax(t.score, (t.time, t.position)) AS end_score,
    -- Summed as whole numbers: the last digit of a sum of floats depends on the order of the rows.
    round(avg(toInt32(round(t.score * 10000))) / 10000, 4) AS score,
    multiIf(
        scored_turns < 2, NULL,
        round(end_score - start_score, 4) >= 0.25, 'improving',
        round(end_score - start_score, 4) <= -0.25, 'worsening',
        'steady'
    ) AS trend,
    arrayDistinct(
        arrayMap(said -> said.3, arraySort(groupArrayIf((t.time, t.position, t.intent), notEmpty(t.intent))))
    ) AS intents,
    argMax(t.topic, t.position) AS topic,
    argMax(t.queue, (t.time, t.position)) AS queue,
    argMax(t.channel, (t.time, t.position)) AS channel,
    argMax(t.language, (t.time, t.position)) AS language
FROM turns AS t
GROUP BY t.conversation_id;

CREATE OR REPLACE VIEW rates_per_minute AS
SELECT
    toStartOfMinute(t.time) AS minute,
    count() AS turns,
    uniqExact(t.conversation_id) AS conversations,
    countIf(t.role = 'customer') AS customer_turns,
    count(t.sentiment) AS scored_turns,
    countIf(t.is_negative) AS negative_turns,
    negative_turns / nullIf(scored_turns, 0) AS negative_share,
    scored_turns / nullIf(customer_turns, 0) AS coverage,
    round(avg(toInt32(round(t.score * 10000))) / 10000, 4) AS score
FROM turns AS t
GROUP BY minute;

CREATE OR REPLACE VIEW rejections AS
SELECT source, partition, offset, received, reason, detail
FROM skipped_rows FINAL
WHERE reason != 'duplicate';

CREATE OR REPLACE VIEW records AS
SELECT source, partition, offset, 'turn' AS outcome
FROM turn_rows FINAL
UNION ALL
SELECT source, partition, offset, if(reason = 'duplicate', 'duplicate', 'rejected') AS outcome
FROM skipped_rows FINAL;
