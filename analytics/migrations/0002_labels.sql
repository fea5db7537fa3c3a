-- Labels that replace the live one: those of a promoted run, and above them a person's. Neither touches `turn_rows`.

-- What each replay was asked to do. A span is a partition, its first offset, and the offset after its last.
CREATE TABLE IF NOT EXISTS run_rows
(
    run String,
    bundle String,
    folder Nullable(String),
    reading String,
    source String,
    spans Array(Tuple(UInt32, UInt64, UInt64)),
    since DateTime64(6, 'UTC'),
    until DateTime64(6, 'UTC'),
    written_at DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = ReplacingMergeTree
ORDER BY run
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60;

-- The offset at which a run goes on in each partition.
CREATE TABLE IF NOT EXISTS progress_rows
(
    run String,
    partition UInt32,
    reached UInt64
)
ENGINE = ReplacingMergeTree(reached)
ORDER BY (run, partition)
SETTINGS old_parts_lifetime = 60;

-- A run's state is that of its last row: finished, promoted, undone or dropped.
CREATE TABLE IF NOT EXISTS run_state_rows
(
    run String,
    state LowCardinality(String),
    written_at DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = MergeTree
ORDER BY written_at
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60;

-- A run's labels, sorted and indexed like `turn_rows`, so that a filter on a view narrows both sides of the join.
CREATE TABLE IF NOT EXISTS relabel_rows
(
    run LowCardinality(String),
    conversation_id String,
    conversation_key UInt64,
    turn_id FixedString(32),
    time DateTime64(6, 'UTC'),
    sentiment LowCardinality(Nullable(String)),
    p_negative Nullable(Float64),
    score Nullable(Float64),
    intent Array(LowCardinality(String)),
    intent_confidence Nullable(Float64),
    faq Nullable(String),
    topic LowCardinality(Nullable(String)),
    bundle LowCardinality(String),
    INDEX by_conversation conversation_id TYPE bloom_filter(0.001) GRANULARITY 8
)
ENGINE = ReplacingMergeTree
PARTITION BY run
ORDER BY (time, turn_id, run)
SETTINGS index_granularity = 1024,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 1;

-- One row for each field of a turn that an action of a person sets. An undo is the row again with `undone_*` filled in.
-- A value is a list: the level, the intent's path or the FAQ entry, and empty for none.
CREATE TABLE IF NOT EXISTS correction_rows
(
    conversation_id String,
    conversation_key UInt64,
    turn_id FixedString(32),
    time DateTime64(6, 'UTC'),
    field Enum8('sentiment' = 1, 'intent' = 2, 'faq' = 3),
    value Array(String),
    action String,
    author String,
    origin LowCardinality(String),
    said Array(String),
    bundle LowCardinality(String),
    written_at DateTime64(6, 'UTC') DEFAULT now64(6),
    undone_by Nullable(String),
    undone_at Nullable(DateTime64(6, 'UTC')),
    -- An undo beats a retry. Otherwise the first write wins, so that a retry does not overtake a later correction.
    precedence UInt64 MATERIALIZED bitShiftLeft(toUInt64(isNotNull(undone_at)), 63)
        + bitShiftRight(bitNot(toUInt64(toUnixTimestamp64Micro(written_at)) * 2), 1),
    landed_at DateTime64(6, 'UTC') MATERIALIZED now64(6)
)
ENGINE = ReplacingMergeTree(precedence)
ORDER BY (time, turn_id, field, action)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 1;

-- What each intent that was renamed or moved is called now. See analytics/renames.py.
CREATE TABLE IF NOT EXISTS rename_rows
(
    former Array(String),
    present Array(String),
    written_at DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = ReplacingMergeTree(written_at)
ORDER BY former
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60;
