-- A member's score is when it stops being listed.
local now, lifetime = clock(), tonumber(ARGV[2])
redis.call('ZADD', KEYS[1], lifetime == 0 and '+inf' or now + lifetime, ARGV[1])
local ended = redis.call('ZCOUNT', KEYS[1], '-inf', now)
if ended > 0 then redis.call('ZREMRANGEBYRANK', KEYS[1], 0, math.min(ended, 1000) - 1) end
local last = redis.call('ZRANGE', KEYS[1], -1, -1, 'WITHSCORES')[2]
if last == 'inf' then redis.call('PERSIST', KEYS[1]) else redis.call('PEXPIREAT', KEYS[1], tonumber(last)) end
