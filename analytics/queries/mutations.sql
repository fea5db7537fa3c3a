SELECT latest_fail_error_code_name AS failure
FROM system.mutations
WHERE database = currentDatabase() AND table = {table:String} AND NOT is_done
