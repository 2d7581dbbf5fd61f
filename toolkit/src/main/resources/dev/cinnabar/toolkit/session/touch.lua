-- Renews a live session, and replaces its data if some is given.
local id, idle, longest, data = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4]
if not isLive(id) then return false end
if data then redis.call('HSET', records, id, data) end
local session = describe(id)
session[5] = math.min(now + idle, session[4] + longest)
redis.call('ZADD', ends, session[5], id)
expireWithLast()
return session[5] > now and session
