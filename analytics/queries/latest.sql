WITH selected AS (
    -- include selected
)
-- include listed
FROM selected AS s
-- Found first, so that the other columns are read for one page alone.
WHERE s.started IN (SELECT started FROM selected ORDER BY started DESC LIMIT {skip:UInt32} + {count:UInt32})
ORDER BY s.started DESC, conversation_id
LIMIT {skip:UInt32}, {count:UInt32}
