arrayExists(span -> (span[1] < 0 OR span[1] = partition) AND offset >= span[2] AND offset < span[3], {offsets:Array(Array(Int64))})
