-- The key counts the permits granted, and its expiry ends the window.
local key, former = KEYS[1], KEYS[2]
local permits, requests, limit, windowMillis = struct.unpack('>dddd', ARGV[1])
local used = tonumber(redis.call('GET', key))
if not used then
  local rest = redis.call('PTTL', former)
  if rest > 0 and rest <= windowMillis then -- One with more time left is a longer window's.
    local spent = redis.call('GET', former)
    redis.call('SET', key, spent, 'PX', string.format('%d', rest))
    used = tonumber(spent)
  end
end
local left = not used and limit or used < limit and limit - used or 0
local wait = windowMillis
if used and permits * requests > left then
  wait = redis.call('PTTL', key)
  if wait <= 0 then
    used, left, wait = nil, limit, windowMillis
  elseif wait > windowMillis then -- The clock was set back.
    redis.call('PEXPIRE', key, string.format('%d', windowMillis))
    wait = windowMillis
  end
end

local granted = permits * requests <= left and requests or math.floor(left / permits)
if granted > 0 then
  local spent = string.format('%d', granted * permits)
  if used then redis.call('INCRBY', key, spent) else redis.call('SET', key, spent, 'PX', string.format('%d', windowMillis)) end
  left = left - granted * permits
end
if granted == requests then return left end
return {left, wait, granted}
