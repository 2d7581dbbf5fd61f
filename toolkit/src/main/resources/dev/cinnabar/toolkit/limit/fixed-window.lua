-- The key counts the permits granted, and its expiry ends the window.
local key, permits, limit, windowMillis = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3]
local used = tonumber(redis.call('GET', key))
if permits == 0 then return math.max(0, limit - (used or 0)) end
if used then
  if used + permits <= limit then return limit - redis.call('INCRBY', key, ARGV[1]) end
  local wait = redis.call('PTTL', key)
  if wait > tonumber(windowMillis) then -- The window was shortened.
    redis.call('PEXPIRE', key, windowMillis)
    wait = tonumber(windowMillis)
  end
  if wait > 0 then return {math.max(0, limit - used), wait} end
end
redis.call('SET', key, ARGV[1], 'PX', windowMillis)
return limit - permits
