SELECT max(version) AS version FROM migrations
