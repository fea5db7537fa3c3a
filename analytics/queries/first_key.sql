SELECT fingerprint FROM id_keys ORDER BY written_at, fingerprint LIMIT 1
