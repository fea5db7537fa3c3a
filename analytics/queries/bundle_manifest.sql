SELECT argMax(r.manifest, written_at) AS manifest, argMax(r.card, (r.card != '', written_at)) AS card
FROM bundle_rows AS r
WHERE bundle = {bundle:String}
GROUP BY bundle
