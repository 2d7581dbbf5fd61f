local messages, ready, delayed, seen, id = KEYS[1], KEYS[2], KEYS[3], KEYS[4], ARGV[1]
if redis.call('HEXISTS', messages, id) == 0 then return 0 end
local entry = '0 ' .. id
if redis.call('ZREM', delayed, entry) == 0 and redis.call('LREM', ready, -1, entry) == 0 then return 0 end
redis.call('HDEL', messages, id)
redis.call('ZREM', seen, id)
return 1
