SELECT number, event
FROM incidents
ARRAY JOIN if(isNull(resolved), ['opened'], ['opened', 'resolved']) AS event
WHERE (isNull(resolved) OR resolved >= greatest(toDateTime({since:UInt32}), now() - INTERVAL 7 DAY))
    AND (number, event) NOT IN (SELECT number, event FROM notices WHERE receiver = {receiver:String})
ORDER BY number, event
