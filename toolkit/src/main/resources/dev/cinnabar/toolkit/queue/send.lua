-- Sends messages whose ids are new for certain. ARGV is the channel, then pairs of id and payload.
local messages, ready = KEYS[1], KEYS[2]
redis.call('HSET', messages, unpack(ARGV, 2))
for at = 2, #ARGV, 2 do enqueue(ready, ARGV[1], '0 ' .. ARGV[at]) end
