-- Adds or removes the links to the targets from ARGV[3] on, and their mirrors if those keys are given.
-- Returns how many changed, and the last one's score.
local forward, add, source = KEYS[1], ARGV[1] == '1', ARGV[2]
local now, changed, score = add and stamp(), 0, false
for at = 3, #ARGV do
  local target, backward = ARGV[at], KEYS[at - 1]
  if add then
    local added = redis.call('ZADD', forward, 'NX', now, target)
    changed, score = changed + added, added == 1 and now or redis.call('ZSCORE', forward, target)
    if backward then redis.call('ZADD', backward, score, source) end
  else
    changed = changed + redis.call('ZREM', forward, target)
    if backward then redis.call('ZREM', backward, source) end
  end
end
return {changed, score}
