-- Replays or discards the dead letters whose ids follow the channel and the verb. Returns how many there were.
local messages, ready, dead, reasons = KEYS[1], KEYS[2], KEYS[6], KEYS[7]
local found = 0
for at = 3, #ARGV do
  local id = ARGV[at]
  if redis.call('ZREM', dead, id) == 1 then
    found = found + 1
    redis.call('HDEL', reasons, id)
    if ARGV[2] == 'REPLAY' then enqueue(ready, ARGV[1], '0 ' .. id) else redis.call('HDEL', messages, id) end
  end
end
return found
