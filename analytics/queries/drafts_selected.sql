SELECT * FROM drafts
WHERE time >= toDateTime({start:UInt32})
    AND time <= (SELECT max(ended) FROM summary_rows WHERE started >= toDateTime({start:UInt32}) AND started < toDateTime({end:UInt32}))
    AND cityHash64(conversation_id) IN (
        SELECT cityHash64(conversation_id) FROM (
            -- include selected
        )
    )
