SELECT bundle, toUnixTimestamp64Micro(b.added) AS added, author, gate, compared_with, note FROM bundles AS b ORDER BY added
