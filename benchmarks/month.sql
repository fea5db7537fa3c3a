-- Conversations `first` to `first + count` of `total`, over the 30 days before `now`, if they start `after` that second.
-- Every choice is a hash of a number.
INSERT INTO turn_rows (
    conversation_id, conversation_key, turn_id, position, time, role, text, message_id, agent_id, queue, channel, language,
    sentiment, p_negative, score, intent, intent_confidence, topic, bundle, source, partition, offset, written_at
)
WITH
    (what -> cityHash64(number, what) % 1000000 / 1e6) AS of_conversation,
    (what -> cityHash64(number, step, what) % 1000000 / 1e6) AS of_turn,
    -- Busy days and quiet nights, with a fifth of the traffic.
    30 * number / {total:UInt32} AS even,
    even - 0.11 * sin(2 * pi() * (even - 0.5)) AS day,
    -- One conversation in fifty is an e-mail thread, with hours between its turns.
    of_conversation('channel') < 0.02 AS slow,
    {now:UInt32} - (30 - day) * 86400 AS start,
    toInt64((start + (step + of_turn('pause')) * if(slow, 14400, 25)) * 1e6) AS microseconds,
    step % 2 = 0 AS customer,
    of_conversation('mood') < 0.25 AS upset,
    round(if(upset, -0.6, -0.2) + 0.04 * least(step, 8) + 0.6 * of_turn('score'), 4) AS mood,
    if(of_conversation('language') < 0.35, 'ko', 'en') AS spoken,
    toUInt8(12 * pow(of_conversation('queue'), 2)) AS line,
    of_conversation('bot') < 0.4 AND step < 4 AS bot
SELECT
    lower(hex(sipHash128(number, {after:UInt32}))),
    cityHash64(number, {after:UInt32}),
    lower(hex(sipHash128(number, {after:UInt32}, step))),
    step,
    fromUnixTimestamp64Micro(microseconds) AS time,
    multiIf(customer, 'customer', bot, 'bot', 'agent'),
    -- The words of a written turn and a number, so that no text repeats.
    concat(
        joinGet('samples', 'text', spoken, toUInt16(of_turn('text') * 1000)), ' ',
        toString(cityHash64(number, step) % 100000)
    ),
    toString(number * 100 + step),
    multiIf(
        customer, NULL,
        bot, concat('bot-', toString(line % 3)),
        concat('agent-', toString(line * 50 + cityHash64(number, step >= 10 AND number % 4 = 0) % 50))
    ),
    concat('queue-', toString(line)),
    multiIf(slow, 'email', of_conversation('channel') < 0.6, 'chat', of_conversation('channel') < 0.85, 'voice', 'sms'),
    spoken,
    if(customer, multiIf(mood < -0.5, 'very_negative', mood < -0.25, 'negative', mood < 0.4, 'neutral', 'positive'), NULL),
    if(customer, round((1 - mood) / 2, 4), NULL),
    if(customer, mood, NULL),
    if(
        of_conversation('unmatched') >= 0.08 AND (step = 0 OR (customer AND of_turn('asks') < 0.15)),
        [concat('area-', toString(toUInt8(12 * pow(of_turn('area'), 2)))), concat('request-', toString(toUInt8(5 * of_turn('request'))))],
        []
    ),
    if(customer, round(of_turn('sure'), 4), NULL),
    concat('topic-', toString(toUInt8(40 * pow(of_conversation('topic'), 2)))),
    if(day < 29.5, 'first', 'second'), 'benchmark', number % 12, number * 100 + step,
    time + INTERVAL 1 SECOND
FROM numbers({first:UInt32}, {count:UInt32})
ARRAY JOIN range(toUInt8(3 + 23 * pow(of_conversation('length'), 2))) AS step
WHERE start > {after:UInt32} AND microseconds < ({now:UInt32} - 1) * 1e6
