-- The condition is the limit for 'permits', the client for 'write', and for 'read' the caller's own write hold.
-- Returns the grant number, or minus the milliseconds until the first lease ends.
local id, count, leaseMillis, willWait = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4] == '1'
local mode, condition = ARGV[5], ARGV[6]
redis.call('ZREMRANGEBYSCORE', holders, '-inf', integer(now))
local grant, writer, nextWriterUntil = unpack(redis.call('HMGET', state, 'grant', 'writer', 'nextWriterUntil'))
writer = writer and leaseEnd(writer) and writer

local free
if mode == 'permits' then
  free = redis.call('ZCARD', holders) + count <= tonumber(condition)
elseif mode == 'write' then
  free = redis.call('ZCARD', holders) == 0
elseif writer then
  free = writer == condition
else
  free = (tonumber(nextWriterUntil) or 0) <= now
end

if not free then
  if willWait then
    redis.call('HSET', state, 'waiting', '1')
    if mode == 'write' and not writer then
      -- It keeps new readers out, for as long as the writer goes on asking.
      redis.call('HSET', state, 'nextWriter', condition, 'nextWriterUntil', integer(now + 1000))
    end
    keep(state, 1000)
  end
  local first = redis.call('ZRANGE', holders, '0', '0', 'WITHSCORES')[2]
  return now - tonumber(first or nextWriterUntil)
end

grant = nextGrant(time, tonumber(grant) or 0)
redis.call('HSET', state, 'grant', integer(grant))
if mode == 'write' then
  redis.call('HSET', state, 'writer', id)
  redis.call('HDEL', state, 'nextWriter', 'nextWriterUntil')
end
hold(id, count, now + leaseMillis)
return grant
