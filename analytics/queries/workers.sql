SELECT worker, bundle, fault FROM workers ORDER BY worker
