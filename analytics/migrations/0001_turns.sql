-- Every statement can be run again: workers may start together, or die halfway through a migration.
-- A table that holds conversations has a `conversation_key`, a short `old_parts_lifetime` so that deleted rows soon
-- leave the disk, and a place in analytics/deletion.py.
-- `min_bytes_for_full_part_storage` packs a small part into one file, which spares each insert twenty fsyncs.
-- `merge_selector_base` merges twice as many parts at a time, which halves the CPU that a live stream's merges take.

-- A redelivered record is written again. The copies share their key, and the earliest has the highest precedence.
CREATE TABLE IF NOT EXISTS turn_rows
(
    conversation_id String,
    conversation_key UInt64,
    turn_id FixedString(32),
    position UInt32,
    time DateTime64(6, 'UTC'),
    role LowCardinality(String),
    text String CODEC(ZSTD(1)),
    message_id Nullable(String),
    agent_id Nullable(String),
    queue LowCardinality(Nullable(String)),
    channel LowCardinality(Nullable(String)),
    language LowCardinality(Nullable(String)),
    attributes Map(String, String),
    awaiting String,
    sentiment LowCardinality(Nullable(String)),
    p_negative Nullable(Float64),
    score Nullable(Float64),
    intent Array(LowCardinality(String)),
    intent_confidence Nullable(Float64),
    faq Nullable(String),
    topic LowCardinality(Nullable(String)),
    bundle LowCardinality(String),
    source LowCardinality(String),
    partition UInt32,
    offset UInt64,
    written_at DateTime64(6, 'UTC') DEFAULT now64(6),
    precedence UInt64 DEFAULT bitNot(toUInt64(toUnixTimestamp64Micro(written_at))),
    INDEX by_conversation conversation_id TYPE bloom_filter(0.001) GRANULARITY 8,
    INDEX by_writing written_at TYPE minmax GRANULARITY 8
)
ENGINE = ReplacingMergeTree(precedence)
PARTITION BY toYYYYMM(time)
ORDER BY (time, turn_id)
SETTINGS index_granularity = 1024, min_bytes_for_full_part_storage = 10000000, merge_selector_base = 10,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 1;

-- What catch-up reads, sorted by conversation so that its cost does not grow with the table.
-- Its times also lead from a conversation to its place in the tables that are sorted by time.
-- It alone also holds the textless stand-ins for turns that were left out.
CREATE TABLE IF NOT EXISTS history_rows
(
    conversation_id String,
    conversation_key UInt64,
    turn_id FixedString(32),
    position UInt32,
    time DateTime64(6, 'UTC'),
    role LowCardinality(String),
    text String CODEC(ZSTD(1)),
    language LowCardinality(Nullable(String)),
    awaiting String,
    source LowCardinality(String),
    partition UInt32,
    offset UInt64,
    precedence UInt64 DEFAULT bitNot(toUInt64(toUnixTimestamp64Micro(now64(6))))
)
ENGINE = ReplacingMergeTree(precedence)
ORDER BY (conversation_id, turn_id)
SETTINGS index_granularity = 256, min_bytes_for_full_part_storage = 10000000, merge_selector_base = 10,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 1;

CREATE MATERIALIZED VIEW IF NOT EXISTS history_feed TO history_rows AS
SELECT
    conversation_id, conversation_key, turn_id, position, time, role, text, language, awaiting, source, partition, offset,
    precedence
FROM turn_rows;

-- Records, or parts of one, that did not become a turn. Their content is not kept: it could not be redacted.
CREATE TABLE IF NOT EXISTS skipped_rows
(
    source LowCardinality(String),
    partition UInt32,
    offset UInt64,
    received DateTime64(6, 'UTC'),
    reason LowCardinality(String),
    detail String,
    written_at DateTime64(6, 'UTC') DEFAULT now64(6),
    precedence UInt64 DEFAULT bitNot(toUInt64(toUnixTimestamp64Micro(written_at)))
)
ENGINE = ReplacingMergeTree(precedence)
ORDER BY (source, partition, offset, reason)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60;

-- What was done about a rejected record. See streams/repairs.py.
CREATE TABLE IF NOT EXISTS repair_rows
(
    source LowCardinality(String),
    partition UInt32,
    offset UInt64,
    status LowCardinality(String),
    written_at DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = ReplacingMergeTree(written_at)
ORDER BY (source, partition, offset)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60;

-- Offsets that Kafka deleted before a worker read them, both ends included. Spans may repeat and overlap.
CREATE TABLE IF NOT EXISTS lost_rows
(
    source LowCardinality(String),
    partition UInt32,
    first_offset UInt64,
    last_offset UInt64,
    written_at DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = MergeTree
ORDER BY (source, partition, first_offset)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60;

CREATE TABLE IF NOT EXISTS id_keys
(
    fingerprint String,
    written_at DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = MergeTree
ORDER BY written_at
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;

-- Tombstones. They never expire.
CREATE TABLE IF NOT EXISTS erasure_rows
(
    conversation_key UInt64,
    written_at DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = MergeTree
ORDER BY conversation_key
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60;

-- Each change to the retention. The last one holds, and 0 days is none.
CREATE TABLE IF NOT EXISTS retention_rows
(
    days UInt32,
    written_at DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = MergeTree
ORDER BY written_at
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60;

-- A stored copy of each conversation's row, always computed whole from its turns. See analytics/summaries.py.
CREATE TABLE IF NOT EXISTS summary_rows
(
    conversation_id String,
    conversation_key UInt64,
    started DateTime64(6, 'UTC') CODEC(Delta, LZ4),
    ended DateTime64(6, 'UTC') CODEC(Delta, LZ4),
    turns UInt32,
    customer_turns UInt32,
    scored_turns UInt32,
    negative_turns UInt32,
    start_score Nullable(Float64),
    end_score Nullable(Float64),
    trend LowCardinality(Nullable(String)),
    at_risk UInt8,
    quoted_at DateTime64(6, 'UTC'),
    intent LowCardinality(String),
    topic LowCardinality(String),
    queue LowCardinality(String),
    channel LowCardinality(String),
    language LowCardinality(String),
    bundle LowCardinality(String),
    stint_roles Array(LowCardinality(String)),
    stint_agents Array(LowCardinality(String)),
    stint_entries Array(Nullable(Float32)),
    stint_exits Array(Nullable(Float32)),
    written_at DateTime64(6, 'UTC'),
    version DateTime64(6, 'UTC'),
    withdrawn UInt8,
    INDEX by_end ended TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version)
PARTITION BY toYYYYMM(started)
ORDER BY (started, conversation_key)
SETTINGS index_granularity = 1024,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 1;

-- How far each recurring job has come.
CREATE TABLE IF NOT EXISTS mark_rows
(
    name String,
    at DateTime64(6, 'UTC')
)
ENGINE = ReplacingMergeTree(at)
ORDER BY name
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60;

-- Each change to an incident is its next revision. Of two evaluators that write the same one, the first wins.
-- Conversations and words are not kept here: they are looked up when a notice or a page needs them.
CREATE TABLE IF NOT EXISTS incident_rows
(
    number UInt32,
    revision UInt32,
    kind LowCardinality(String),
    slices Array(Array(String)),
    began DateTime('UTC'),
    opened DateTime('UTC'),
    resolved Nullable(DateTime('UTC')),
    lasting Bool,
    conversations UInt32,
    negative UInt32,
    usual Float64,
    written_at DateTime64(6, 'UTC') DEFAULT now64(6),
    precedence UInt64 DEFAULT bitNot(toUInt64(toUnixTimestamp64Micro(written_at)))
)
ENGINE = ReplacingMergeTree(precedence)
ORDER BY (number, revision)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60;

-- The notices that receivers have taken. Any other is still owed.
CREATE TABLE IF NOT EXISTS notice_rows
(
    number UInt32,
    event LowCardinality(String),
    receiver String,
    sent DateTime('UTC') DEFAULT now()
)
ENGINE = ReplacingMergeTree
ORDER BY (number, event, receiver)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60;
