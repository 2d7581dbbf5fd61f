-- Takes or renews the right to read, and saves the position if one is given. Returns nil to anyone but the reader.
local leader, position = KEYS[1], KEYS[2]
local me, leaseMillis, reached = ARGV[1], ARGV[2], ARGV[3]
local KEEP_SECONDS = 30 * 86400

local current = redis.call('GET', leader)
if current and current ~= me then return nil end
if leaseMillis == '0' then
  redis.call('DEL', leader)
else
  redis.call('SET', leader, me, 'PX', leaseMillis)
end
if reached then redis.call('SET', position, reached, 'EX', KEEP_SECONDS) end
return redis.call('GET', position) or ''
