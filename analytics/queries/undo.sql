INSERT INTO correction_rows
SELECT * REPLACE ({author:String} AS undone_by, now64(6, 'UTC') AS undone_at)
FROM (
    SELECT * FROM correction_rows FINAL WHERE isNull(undone_at) AND
    -- include of_action
)
