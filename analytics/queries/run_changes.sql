-- Customers' turns by queue and by both labels. Ids are hashes, so the lowest are a fair and repeatable sample.
SELECT
    ifNull(t.queue, '') AS queue,
    [ifNull(t.sentiment, ''), arrayStringConcat(t.intent, '/'), ifNull(t.faq, '')] AS live,
    [ifNull(r.sentiment, ''), arrayStringConcat(r.intent, '/'), ifNull(r.faq, '')] AS replayed,
    count() AS turns,
    groupArraySortedIf({examples:UInt32})((toString(t.turn_id), toUnixTimestamp64Micro(t.time)), live != replayed) AS sample
-- include run_pairs
WHERE r.found AND t.role = 'customer'
GROUP BY queue, live, replayed
SETTINGS join_algorithm = 'full_sorting_merge'
