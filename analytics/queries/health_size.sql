SELECT sum(turns) AS turns FROM summaries
WHERE started >= toDateTime({start:UInt32}) AND started < toDateTime({end:UInt32})
