-- A turn that is past the retention, and waits for the daily deletion, is not labelled again.
time >= (SELECT ifNull(horizon, toDateTime64(0, 6, 'UTC')) FROM retention) AND
-- include in_offsets
