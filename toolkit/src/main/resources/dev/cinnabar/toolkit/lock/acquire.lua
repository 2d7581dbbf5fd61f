-- A held lock is 16 digits of grant number, 'w' if someone waits or else '-', and the hold's id.
-- A released one is the digits alone. Returns the new grant number, or minus the lease that is left.
local key, id, leaseMillis, willWait = KEYS[1], ARGV[1], ARGV[2], ARGV[3] == '1'
local state = redis.call('GET', key)
if state and #state > 16 then
  if willWait and state:sub(17, 17) ~= 'w' then redis.call('SETRANGE', key, '16', 'w') end
  return -math.max(0, redis.call('PTTL', key))
end
local grant = nextGrant(redis.call('TIME'), state and tonumber(state) or 0)
redis.call('SET', key, string.format('%016d-%s', grant, id), 'PX', leaseMillis)
return grant
