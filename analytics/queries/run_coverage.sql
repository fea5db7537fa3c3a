SELECT count() AS turns, countIf(r.found) AS relabelled
-- include run_pairs
SETTINGS join_algorithm = 'full_sorting_merge'
