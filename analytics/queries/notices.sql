SELECT event, receiver, toUnixTimestamp(n.sent) AS sent FROM notices AS n WHERE number = {number:UInt32} ORDER BY sent, event
