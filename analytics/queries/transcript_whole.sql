SELECT
    toFloat64(c.started) AS started, toFloat64(c.ended) AS ended, trend, at_risk, intents, topic, queue, channel, language,
    arrayZip(stint_roles, stint_agents, stint_entries, stint_exits) AS stints
FROM conversation_definition(every = false, run = '', after = 0, until = 0, named = {conversations:Array(String)}) AS c
