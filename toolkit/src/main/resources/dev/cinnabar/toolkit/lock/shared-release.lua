-- Ends a hold, or given a client's id its writer's wait. The replies are those of release.lua.
local id, count, channel = ARGV[1], tonumber(ARGV[2]), ARGV[3]
local waiting, writer, nextWriter = unpack(redis.call('HMGET', state, 'waiting', 'writer', 'nextWriter'))
if nextWriter == id then
  redis.call('HDEL', state, 'nextWriter', 'nextWriterUntil')
elseif leaseEnd(id) then
  for n = 1, count do redis.call('ZREM', holders, id .. '#' .. n) end
  if writer == id then redis.call('HDEL', state, 'writer') end
else
  return 0
end
if not waiting then return 1 end
redis.call('HDEL', state, 'waiting')
redis.pcall('PUBLISH', channel, '')
return 2
