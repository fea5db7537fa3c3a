SELECT
    reason, countIf(status = 'open') AS open, countIf(status = 'resent') AS resent,
    countIf(status = 'dismissed') AS dismissed, toUnixTimestamp64Micro(max(received)) AS latest,
    topKIf(1, 100)(detail, status = 'open')[1] AS usual_detail
-- include chosen_rejections
GROUP BY reason
ORDER BY open DESC, reason
