SELECT
    conversation_id, toFloat64(s.started) AS started, toFloat64(s.ended) AS ended, turns, negative_turns, start_score,
    end_score, trend, at_risk, intent, topic, queue, channel, language, arrayZip(stint_roles, stint_agents) AS handlers,
    cityHash64(conversation_id) AS key, toUnixTimestamp64Micro(s.quoted_at) AS quoted_at
