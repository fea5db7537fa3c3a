SELECT * FROM accuracy ORDER BY bundle
