-- Raises the lease and the grant number to at least those given. Returns 0 if the hold is gone.
local key, id, leaseMillis, grant = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3])
local state = redis.call('GET', key)
if not state or state:sub(18) ~= id then return 0 end
-- It always writes, so that WAIT has something to confirm.
redis.call('SETRANGE', key, '0', string.format('%016d', math.max(grant, tonumber(state:sub(1, 16)))))
if redis.call('PTTL', key) < tonumber(leaseMillis) then redis.call('PEXPIRE', key, leaseMillis) end
return 1
