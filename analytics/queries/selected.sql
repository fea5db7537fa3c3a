SELECT * FROM summaries
WHERE started >= toDateTime({start:UInt32}) AND started < toDateTime({end:UInt32})
    -- include filters
    AND ({role:String} = '' OR arrayExists((r, a) -> r = {role:String} AND a = {agent:String}, stint_roles, stint_agents))
    AND ({mood:String} != 'negative' OR is_negative)
