SELECT partition, max(offset) + 1 AS end
FROM (
    SELECT partition, offset FROM turn_rows WHERE source = {source:String}
    UNION ALL
    SELECT partition, offset FROM skipped_rows WHERE source = {source:String}
)
GROUP BY partition
