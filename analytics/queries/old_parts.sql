-- Naming `_state` also lists the parts that are being removed.
SELECT table, name
FROM system.parts
WHERE database = currentDatabase() AND table IN {tables:Array(String)} AND _state IN ('Outdated', 'Deleting')
