CREATE TABLE IF NOT EXISTS migrations (version UInt32, applied_at DateTime64(6, 'UTC') DEFAULT now64(6))
ENGINE = MergeTree
ORDER BY version
