-- Copies and all, which the index alone can tell. It only sets the size of a sample.
SELECT count() AS turns FROM turn_rows WHERE time >= toDateTime({start:UInt32}) AND time < toDateTime({end:UInt32})
