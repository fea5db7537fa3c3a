{column:Identifier} < fromUnixTimestamp64Micro({horizon:Int64})
