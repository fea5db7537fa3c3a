-- A row that was not written again is under a start that no longer holds.
INSERT INTO summary_rows (conversation_id, conversation_key, started, version, withdrawn)
WITH changed AS (
    SELECT conversation_id FROM changed_conversations(run = {run:String}, after = {after:Int64}, until = {until:Int64})
    UNION ALL
    SELECT arrayJoin({named:Array(String)})
)
SELECT conversation_id, conversation_key, started, newest, 1
FROM (
    SELECT
        conversation_id, conversation_key, started, version, withdrawn,
        max(version) OVER (PARTITION BY conversation_id) AS newest
    FROM summary_rows FINAL
    WHERE conversation_id IN changed AND started IN (SELECT time FROM history_rows WHERE conversation_id IN changed)
)
WHERE version < newest AND NOT withdrawn
