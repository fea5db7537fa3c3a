SELECT count() AS count FROM corrections
