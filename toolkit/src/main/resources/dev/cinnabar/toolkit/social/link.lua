-- Adds or removes a link, and its mirror if that key is given. Returns whether it changed, and its score.
local forward, backward, add, source, target = KEYS[1], KEYS[2], ARGV[1] == '1', ARGV[2], ARGV[3]
if not add then
  if backward then redis.call('ZREM', backward, source) end
  return {redis.call('ZREM', forward, target), false}
end
local score = stamp()
local added = redis.call('ZADD', forward, 'NX', score, target)
if added == 0 then score = redis.call('ZSCORE', forward, target) end
if backward then redis.call('ZADD', backward, score, source) end
return {added, score}
