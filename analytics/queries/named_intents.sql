SELECT DISTINCT value FROM corrections WHERE field = 'intent' AND isNull(undone_at) AND notEmpty(value)
