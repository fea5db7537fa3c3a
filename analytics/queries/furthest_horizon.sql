-- What an earlier, shorter retention deleted stays deleted.
SELECT toFloat64(maxIf(subtractDays(ended, days), days > 0)) AS horizon
FROM (
    SELECT days, leadInFrame(written_at, 1, now64(6, 'UTC')) OVER (ORDER BY written_at ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING) AS ended
    FROM retention_rows
)
