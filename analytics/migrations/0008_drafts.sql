-- What was suggested for a customer's turn. It holds none of their words, which only `turn_rows` has.
CREATE TABLE IF NOT EXISTS draft_rows
(
    conversation_id String,
    conversation_key UInt64,
    turn_id FixedString(32),
    time DateTime64(6, 'UTC'),
    kind LowCardinality(String),
    reply Nullable(String) CODEC(ZSTD(1)),
    span Nullable(String) CODEC(ZSTD(1)),
    file LowCardinality(Nullable(String)),
    heading Nullable(String) CODEC(ZSTD(1)),
    passage Nullable(String) CODEC(ZSTD(1)),
    faq Nullable(String),
    written_at DateTime64(6, 'UTC') DEFAULT now64(6),
    precedence UInt64 DEFAULT bitNot(toUInt64(toUnixTimestamp64Micro(written_at)))
)
ENGINE = ReplacingMergeTree(precedence)
PARTITION BY toYYYYMM(time)
ORDER BY (time, turn_id)
SETTINGS index_granularity = 1024, min_bytes_for_full_part_storage = 10000000,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 1;

CREATE OR REPLACE VIEW drafts AS
SELECT conversation_id, turn_id, time, kind, reply, span, file, heading, passage, faq, written_at
FROM draft_rows FINAL
WHERE conversation_key NOT IN (SELECT conversation_key FROM erasure_rows);
