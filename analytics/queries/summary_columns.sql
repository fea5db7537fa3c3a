SELECT
    conversation_id, conversation_key, started, ended, turns, customer_turns, scored_turns, negative_turns, start_score,
    end_score, trend, at_risk, quoted_at, intent, ifNull(topic, ''), ifNull(queue, ''), ifNull(channel, ''),
    ifNull(language, ''), bundle, stint_roles, stint_agents, stint_entries, stint_exits, written_at,
    fromUnixTimestamp64Micro({version:Int64}), 0
