-- One in `every` of the slots of `minutes`, which the index can find.
time >= toDateTime({start:UInt32}) AND time < toDateTime({end:UInt32})
    AND ({every:UInt32} = 1 OR toStartOfMinute(time) IN (
        SELECT toDateTime((intDiv({start:UInt32}, 60) + intDiv(number, {minutes:UInt32}) * {minutes:UInt32} * {every:UInt32} + number % {minutes:UInt32}) * 60, 'UTC')
        FROM numbers(if({every:UInt32} = 1, 0, intDiv({end:UInt32} - {start:UInt32}, 60 * {every:UInt32}) + {minutes:UInt32} + 1))
    ))
    -- include turn_filters
