-- Every statement can be run again: workers may start together, or die halfway through a migration.

-- A redelivered record is written again. The copies share their key, and the earliest has the highest precedence.
CREATE TABLE IF NOT EXISTS turn_rows
(
    conversation_id String,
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
    INDEX by_conversation conversation_id TYPE bloom_filter(0.001) GRANULARITY 1
)
ENGINE = ReplacingMergeTree(precedence)
PARTITION BY toYYYYMM(time)
ORDER BY (time, turn_id)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60;

-- What catch-up reads, sorted by conversation so that its cost does not grow with the table.
CREATE TABLE IF NOT EXISTS history_rows
(
    conversation_id String,
    turn_id FixedString(32),
    position UInt32,
    role LowCardinality(String),
    text String CODEC(ZSTD(1)),
    language LowCardinality(Nullable(String)),
    awaiting String,
    source LowCardinality(String),
    partition UInt32,
    offset UInt64,
    precedence UInt64
)
ENGINE = ReplacingMergeTree(precedence)
ORDER BY (conversation_id, turn_id)
SETTINGS index_granularity = 256,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60;

CREATE MATERIALIZED VIEW IF NOT EXISTS history_feed TO history_rows AS
SELECT conversation_id, turn_id, position, role, text, language, awaiting, source, partition, offset, precedence
FROM turn_rows;

-- Records that did not become a turn. Their content is not kept: it could not be redacted.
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
ORDER BY (source, partition, offset)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60;

CREATE TABLE IF NOT EXISTS id_keys
(
    fingerprint String,
    written_at DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = MergeTree
ORDER BY written_at
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;
