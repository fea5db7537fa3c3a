-- Recent copies of conversations' state, which shorten catch-up. A cache: deleting any of it changes no label.
CREATE TABLE IF NOT EXISTS snapshot_rows
(
    conversation_id String,
    conversation_key UInt64,
    maker LowCardinality(String),
    turns UInt32,
    state String CODEC(NONE),
    written_at DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = ReplacingMergeTree(turns)
PARTITION BY toStartOfHour(written_at)
ORDER BY (conversation_id, maker)
TTL toDateTime(written_at) + INTERVAL 2 HOUR
SETTINGS index_granularity = 32, ttl_only_drop_parts = 1, merge_with_ttl_timeout = 600,
    min_bytes_for_full_part_storage = 10000000,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 1;
