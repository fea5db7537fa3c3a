WITH [['', ''], ['queue', queue], ['intent', top_intent]] AS slices
SELECT countIf(hasAny(slices, {others:Array(Array(String))})) / greatest(count(), 1) AS share
FROM summaries
WHERE started >= toDateTime({start:UInt32}) AND started < toDateTime({end:UInt32})
    AND is_negative AND has(slices, {slice:Array(String)})
