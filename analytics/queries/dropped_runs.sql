SELECT DISTINCT run FROM run_state_rows WHERE state = 'dropped' AND run IN (SELECT DISTINCT _partition_value.1 FROM relabel_rows)
