-- A row that lands after the accounting waits for the next sweep.
conversation_key IN {keys:Array(UInt64)} AND written_at <= fromUnixTimestamp64Micro({until:Int64})
