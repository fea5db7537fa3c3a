-- What users read. docs/views.md describes each column.

CREATE OR REPLACE VIEW erasures AS
SELECT conversation_key, min(written_at) AS erased FROM erasure_rows GROUP BY conversation_key;

CREATE OR REPLACE VIEW retention AS
SELECT argMax(r.days, written_at) AS days, if(days = 0, NULL, subtractDays(now64(6, 'UTC'), days)) AS horizon
FROM retention_rows AS r;

CREATE OR REPLACE VIEW renames AS
SELECT former, present, written_at FROM rename_rows FINAL WHERE former != present;

-- Each view that reads a stored intent spells out `renamed`, since a SQL function would need a right over the whole server.
CREATE OR REPLACE VIEW live_turns AS
WITH
    (SELECT (groupArray(former), groupArray(present)) FROM renames) AS names,
    path -> if(empty(names.1), path, if(has(names.1, path), names.2[indexOf(names.1, path)], path)) AS renamed
SELECT
    conversation_id, turn_id, position, time, role, text, message_id, agent_id, queue, channel, language, attributes,
    sentiment, p_negative, score, renamed(t.intent) AS intent, intent_confidence, faq, topic, bundle,
    ifNull(sentiment IN ('very_negative', 'negative'), 0) AS is_negative,
    source, partition, offset, written_at, conversation_key
FROM turn_rows AS t FINAL
WHERE conversation_key NOT IN (SELECT conversation_key FROM erasure_rows);

CREATE OR REPLACE VIEW runs AS
SELECT
    run, if(s.state = '', 'unfinished', s.state) AS state, bundle, folder, reading, source, spans, since, until,
    r.written_at AS started, greatest(s.changed, started) AS changed
FROM run_rows AS r FINAL
LEFT JOIN (
    SELECT run, toString(argMax(state, written_at)) AS state, max(written_at) AS changed FROM run_state_rows GROUP BY run
) AS s USING (run)
WHERE s.state != 'dropped';

CREATE OR REPLACE VIEW run_labels AS
WITH
    (SELECT (groupArray(former), groupArray(present)) FROM renames) AS names,
    path -> if(empty(names.1), path, if(has(names.1, path), names.2[indexOf(names.1, path)], path)) AS renamed
SELECT * EXCEPT conversation_key REPLACE (renamed(r.intent) AS intent) FROM relabel_rows AS r FINAL
WHERE conversation_key NOT IN (SELECT conversation_key FROM erasure_rows);

-- `conversation_id` is in the join so that a filter on it reaches the run's labels, as one on `time` does.
CREATE OR REPLACE VIEW model_turns AS
WITH (
    SELECT groupArray(run)
    FROM (SELECT run FROM run_state_rows GROUP BY run HAVING argMax(state, written_at) = 'promoted' ORDER BY max(written_at))
) AS promoted,
    (SELECT (groupArray(former), groupArray(present)) FROM renames) AS names,
    path -> if(empty(names.1), path, if(has(names.1, path), names.2[indexOf(names.1, path)], path)) AS renamed
SELECT
    t.conversation_id AS conversation_id, t.turn_id AS turn_id, position, t.time AS time, role, text, message_id, agent_id,
    queue, channel, language, attributes,
    if(r.rank > 0, r.label.1, t.sentiment) AS sentiment,
    if(r.rank > 0, r.label.2, t.p_negative) AS p_negative,
    if(r.rank > 0, r.label.3, t.score) AS score,
    if(r.rank > 0, renamed(r.label.4), t.intent) AS intent,
    if(r.rank > 0, r.label.5, t.intent_confidence) AS intent_confidence,
    if(r.rank > 0, r.label.6, t.faq) AS faq,
    if(r.rank > 0, r.label.7, t.topic) AS topic,
    if(r.rank > 0, r.label.8, t.bundle) AS bundle,
    ifNull(sentiment IN ('very_negative', 'negative'), 0) AS is_negative,
    source, partition, offset, written_at, conversation_key,
    promoted[r.rank] AS run
FROM live_turns AS t
LEFT JOIN (
    SELECT
        time, turn_id, conversation_id, max(indexOf(promoted, run)) AS rank,
        argMax((sentiment, p_negative, score, intent, intent_confidence, faq, topic, bundle), indexOf(promoted, run)) AS label
    FROM relabel_rows
    WHERE has(promoted, run)
    GROUP BY time, turn_id, conversation_id
) AS r ON t.time = r.time AND t.turn_id = r.turn_id AND t.conversation_id = r.conversation_id;

CREATE OR REPLACE VIEW corrections AS
WITH
    (SELECT (groupArray(former), groupArray(present)) FROM renames) AS names,
    path -> if(empty(names.1), path, if(has(names.1, path), names.2[indexOf(names.1, path)], path)) AS renamed
SELECT
    conversation_id, turn_id, time, toString(c.field) AS field,
    if(c.field = 'intent', renamed(c.value), c.value) AS value, action, author, origin,
    if(c.field = 'intent', renamed(c.said), c.said) AS said, bundle, written_at,
    undone_by, undone_at,
    isNull(undone_at)
        AND action = argMaxIf(action, (written_at, action), isNull(undone_at)) OVER (PARTITION BY time, turn_id, c.field)
        AS in_force
FROM correction_rows AS c FINAL
WHERE conversation_key NOT IN (SELECT conversation_key FROM erasure_rows);

-- A person is certain, so a changed label gets the numbers of certainty. One that they confirm keeps the model's.
CREATE OR REPLACE VIEW turns AS
WITH
    (SELECT (groupArray(former), groupArray(present)) FROM renames) AS names,
    path -> if(empty(names.1), path, if(has(names.1, path), names.2[indexOf(names.1, path)], path)) AS renamed,
    has(c.fields, 'sentiment') AND c.level != ifNull(t.sentiment, '') AS new_level,
    has(c.fields, 'intent') AND renamed(c.path) != t.intent AS new_path,
    indexOf(['very_negative', 'negative', 'neutral', 'positive', 'very_positive'], c.level) AS step
SELECT
    conversation_id, t.turn_id AS turn_id, position, t.time AS time, role, text, message_id, agent_id, queue, channel,
    language, attributes,
    if(new_level, nullIf(c.level, ''), t.sentiment) AS sentiment,
    if(new_level, if(step > 0, toFloat64(step < 3), NULL), t.p_negative) AS p_negative,
    if(new_level, if(step > 0, (step - 3) / 2, NULL), t.score) AS score,
    if(new_path, renamed(c.path), t.intent) AS intent,
    if(new_path, if(empty(c.path), NULL, 1.0), t.intent_confidence) AS intent_confidence,
    if(has(c.fields, 'faq'), nullIf(c.entry, ''), t.faq) AS faq,
    topic, bundle,
    ifNull(sentiment IN ('very_negative', 'negative'), 0) AS is_negative,
    source, partition, offset, written_at, conversation_key, run, c.fields AS corrected
FROM model_turns AS t
LEFT JOIN (
    SELECT
        time, turn_id, arraySort(groupUniqArray(toString(field))) AS fields,
        argMaxIf(value[1], (written_at, action), field = 'sentiment') AS level,
        argMaxIf(value, (written_at, action), field = 'intent') AS path,
        argMaxIf(value[1], (written_at, action), field = 'faq') AS entry
    FROM correction_rows FINAL
    WHERE isNull(undone_at)
    GROUP BY time, turn_id
) AS c ON t.time = c.time AND t.turn_id = c.turn_id;
