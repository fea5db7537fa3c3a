-- include listed
FROM summaries AS s
WHERE conversation_id = {conversation:String} AND s.started >= toDateTime({start:UInt32}) AND s.started <= toDateTime({end:UInt32})
