-- One in `every` of the slots of `minutes` from minute `first` to `last`, as a list that the index can use.
time >= toDateTime({start:UInt32}) AND time < toDateTime({end:UInt32})
    AND ({every:UInt32} = 1 OR toStartOfMinute(time) IN (
        SELECT toDateTime(60 * (slot + arrayJoin(range({minutes:UInt32}))), 'UTC')
        FROM system.one ARRAY JOIN range({first:UInt32}, {last:UInt32} + 1, {minutes:UInt32} * {every:UInt32}) AS slot
    ))
    -- include turn_filters
