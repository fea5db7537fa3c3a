INSERT INTO mark_rows SELECT {name:String}, fromUnixTimestamp64Micro({microseconds:Int64})
