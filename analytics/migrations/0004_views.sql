-- The views of conversations, records and incidents. docs/views.md describes each column.

-- The conversations that had a turn or a correction written in the microseconds (`after`, `until`].
-- With a `run`, those that have a label of that run, for a turn whose own time is in that span.
CREATE OR REPLACE VIEW changed_conversations AS
WITH fromUnixTimestamp64Micro({after:Int64}) AS after, fromUnixTimestamp64Micro({until:Int64}) AS until
SELECT conversation_id, written_at AS at FROM turn_rows WHERE {run:String} = '' AND written_at > after AND written_at <= until
UNION ALL
SELECT conversation_id, landed_at FROM correction_rows WHERE {run:String} = '' AND landed_at > after AND landed_at <= until
UNION ALL
SELECT conversation_id, time FROM relabel_rows WHERE run = {run:String} AND time > after AND time <= until;

-- The definition of a conversation's row. Start, end and order go by each turn's own time. Arrival only breaks ties.
-- Unless `every` is set, it takes only the changed conversations and the `named` ones.
CREATE OR REPLACE VIEW conversation_definition AS
WITH
    changed AS (
        SELECT conversation_id FROM changed_conversations(run = {run:String}, after = {after:Int64}, until = {until:Int64})
        UNION ALL
        SELECT arrayJoin({named:Array(String)})
    ),
    -- A stint runs from a handler's first turn until another handler speaks. Turns before the first have no handler.
    arraySort(
        said -> (said.1, said.2),
        groupArrayIf((t.time, t.position, t.role != 'customer', (t.role, ifNull(t.agent_id, '')), t.score), t.role != 'system')
    ) AS dialogue,
    arrayFill(handler -> handler.1 != '', arrayMap(said -> if(said.3, said.4, ('', '')), dialogue)) AS handlers,
    arrayMap((handler, before) -> handler != before, handlers, arrayShiftRight(handlers, 1, ('', ''))) AS takeovers,
    arrayFilter((handler, takes) -> takes, handlers, takeovers) AS stints,
    arrayFilter((mood, takes) -> takes, arrayFill(mood -> isNotNull(mood), dialogue.5), takeovers) AS inherited,
    arrayMap(
        moods -> arrayFilter(mood -> isNotNull(mood), moods),
        arraySlice(arraySplit((mood, takes) -> takes, dialogue.5, takeovers), -length(stints), length(stints))
    ) AS heard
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
    -- "Get me a manager" is often neutral in itself, so only a positive turn ends the risk.
    ifNull(argMaxIf(t.is_negative, (t.time, t.position), t.sentiment != 'neutral'), 0) AS at_risk,
    argMin(t.time, (t.role != 'customer', if(t.is_negative, ifNull(t.score, 0), 2), empty(t.intent), t.time)) AS quoted_at,
    arrayDistinct(
        arrayMap(said -> said.3, arraySort(groupArrayIf((t.time, t.position, t.intent), notEmpty(t.intent))))
    ) AS intents,
    arrayStringConcat(arrayFirst(path -> length(path) = arrayMax(arrayMap(other -> length(other), intents)), intents), '/') AS intent,
    argMax(t.topic, t.position) AS topic,
    argMax(t.queue, (t.time, t.position)) AS queue,
    argMax(t.channel, (t.time, t.position)) AS channel,
    argMax(t.language, (t.time, t.position)) AS language,
    if(min(t.bundle) = max(t.bundle), max(t.bundle), '') AS bundle,
    stints.1 AS stint_roles,
    stints.2 AS stint_agents,
    -- Whoever greets a customer inherits the mood of the customer's first words.
    arrayMap((mood, moods) -> ifNull(mood, moods[1]), inherited, heard) AS stint_entries,
    arrayMap((mood, moods) -> if(length(moods) > isNull(mood), moods[-1], NULL), inherited, heard) AS stint_exits,
    min(t.written_at) AS written_at,
    max(t.conversation_key) AS conversation_key
FROM turns AS t
WHERE {every:Bool}
    OR (t.conversation_id IN changed AND t.time IN (SELECT time FROM history_rows WHERE conversation_id IN changed))
GROUP BY t.conversation_id;

CREATE OR REPLACE VIEW conversations AS
SELECT * EXCEPT conversation_key FROM conversation_definition(every = true, run = '', after = 0, until = 0, named = []);

CREATE OR REPLACE VIEW summaries AS
WITH (SELECT (groupArray(arrayStringConcat(former, '/')), groupArray(arrayStringConcat(present, '/'))) FROM renames) AS names
SELECT
    * EXCEPT (conversation_key, version, withdrawn) REPLACE (transform(s.intent, names.1, names.2) AS intent),
    scored_turns > 0 AS is_scored,
    negative_turns > 0 AS is_negative,
    substringIndex(intent, '/', 1) AS top_intent
FROM summary_rows AS s FINAL
WHERE NOT withdrawn AND conversation_key NOT IN (SELECT conversation_key FROM erasure_rows);

-- The rows as they were written narrow the search, since an index on `ended` is of no use under FINAL.
CREATE OR REPLACE VIEW ongoing AS
SELECT * FROM summaries
WHERE ended >= now() - INTERVAL 30 MINUTE
    AND started IN (SELECT started FROM summary_rows WHERE ended >= now() - INTERVAL 30 MINUTE);

CREATE OR REPLACE VIEW stints AS
SELECT
    conversation_id, started, intent, topic, queue, channel, language, role, agent_id, entry_score, exit_score,
    exit_score - entry_score AS change,
    toInt8(floor(entry_score * 2 + 0.5)) AS entry_level
FROM summaries
ARRAY JOIN stint_roles AS role, stint_agents AS agent_id, stint_entries AS entry_score, stint_exits AS exit_score;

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
SELECT source, partition, offset, received, reason, detail, if(r.status = '', 'open', r.status) AS status
FROM skipped_rows AS s FINAL
LEFT JOIN (SELECT source, partition, offset, status FROM repair_rows FINAL) AS r USING (source, partition, offset)
WHERE reason NOT IN ('erased', 'expired', 'duplicate', 'event');

-- Two workers may report one loss, the later with more of it.
CREATE OR REPLACE VIEW losses AS
SELECT source, partition, first_offset, max(l.last_offset) AS last_offset, min(written_at) AS noticed
FROM lost_rows AS l
GROUP BY source, partition, first_offset;

-- A record of a vendor's format can hold several turns, of which some may be resends or unreadable.
CREATE OR REPLACE VIEW records AS
WITH ['rejected', 'turn', 'erased', 'expired', 'duplicate', 'event'] AS outcomes
SELECT source, partition, offset, outcomes[min(rank)] AS outcome
FROM (
    SELECT source, partition, offset, if(conversation_key IN (SELECT conversation_key FROM erasure_rows), 3, 2) AS rank
    FROM turn_rows FINAL
    UNION ALL
    SELECT source, partition, offset, toUInt8(greatest(indexOf(outcomes, toString(reason)), 1)) AS rank FROM skipped_rows
)
GROUP BY source, partition, offset;

-- An incident follows a renamed intent. What is moved out of one while it is open may hold the rise, so it follows that too.
CREATE OR REPLACE VIEW incidents AS
WITH
    (SELECT groupArray((['intent', former[1]], ['intent', present[1]], length(former) = 1, written_at)) FROM renames) AS moves,
    arrayMap(slice -> arrayPushBack(arrayFilter(move -> move.1 = slice AND move.3, moves).2, slice)[1], i.slices) AS renamed,
    arrayFilter(move -> has(i.slices, move.1) AND move.4 >= opened AND ifNull(move.4 <= resolved, 1), moves).2 AS moved
SELECT
    number, revision, kind, arrayDistinct(arrayConcat(renamed, moved)) AS slices, began, opened, resolved, lasting,
    conversations, negative, usual
FROM (SELECT * FROM incident_rows FINAL ORDER BY number, revision DESC LIMIT 1 BY number) AS i;

CREATE OR REPLACE VIEW notices AS
SELECT number, event, receiver, sent FROM notice_rows FINAL;

CREATE OR REPLACE VIEW marks AS
SELECT name, at FROM mark_rows FINAL;
