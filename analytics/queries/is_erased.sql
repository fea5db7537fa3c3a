conversation_key IN {keys:Array(UInt64)}
