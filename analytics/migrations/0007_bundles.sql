-- Bundles, kept here so that workers need no shared disk, and the history of which one is live.

-- A file in parts of base64, once for all the bundles that hold it. The last write wins, so adding it again mends it.
CREATE TABLE IF NOT EXISTS bundle_file_rows
(
    sha256 String,
    part UInt32,
    content String CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree
ORDER BY (sha256, part)
SETTINGS index_granularity = 1,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60;

-- A row each time that a bundle is added, written after its files.
CREATE TABLE IF NOT EXISTS bundle_rows
(
    bundle String,
    manifest String,
    card String,
    author String,
    note String,
    gate Enum8('' = 0, 'passed' = 1, 'refused' = 2),
    compared_with String,
    written_at DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = MergeTree
ORDER BY (bundle, written_at)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60;

-- A writer claims the number after the last that it saw. Of two claims, the one that was committed first counts.
CREATE TABLE IF NOT EXISTS promotion_rows
(
    number UInt32,
    action Enum8('promote' = 1, 'force' = 2, 'rollback' = 3),
    bundle String,
    previous String,
    author String,
    reason String,
    written_at DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = MergeTree
ORDER BY number
SETTINGS enable_block_number_column = 1,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 60;

-- What each worker serves, written on a change and twice a minute. Its last row has no bundle.
CREATE TABLE IF NOT EXISTS worker_rows
(
    worker String,
    bundle String,
    fault String,
    written_at DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = ReplacingMergeTree(written_at)
ORDER BY worker
TTL toDateTime(written_at) + INTERVAL 1 DAY
SETTINGS min_bytes_for_full_part_storage = 10000000,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 1;

-- The gate's last verdict stands, whoever adds the bundle again.
CREATE OR REPLACE VIEW bundles AS
SELECT
    bundle,
    min(written_at) AS added,
    argMin(r.author, written_at) AS author,
    toString(argMax(r.gate, (r.gate != '', written_at))) AS gate,
    argMax(r.compared_with, (r.gate != '', written_at)) AS compared_with,
    argMax(r.note, (r.gate != '', r.note != '', written_at)) AS note
FROM bundle_rows AS r
GROUP BY bundle;

CREATE OR REPLACE VIEW promotions AS
SELECT number, written_at AS time, toString(action) AS action, bundle, previous, author, reason
FROM promotion_rows
ORDER BY number, _block_number
LIMIT 1 BY number;

CREATE OR REPLACE VIEW workers AS
SELECT worker, bundle, fault, written_at AS seen
FROM worker_rows FINAL
WHERE bundle != '' AND written_at > now64(6) - INTERVAL 90 SECOND;
