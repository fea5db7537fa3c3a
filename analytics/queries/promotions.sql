SELECT number, toUnixTimestamp64Micro(p.time) AS time, action, bundle, previous, author, reason FROM promotions AS p ORDER BY number
