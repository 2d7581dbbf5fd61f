-- Raises the lease and the grant number to at least those given. Returns 0 if the hold is gone.
local key, id, leaseMillis, grant = KEYS[1], ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local state = redis.call('GET', key)
if not state or state:sub(18) ~= id then return 0 end
-- It always writes, so that WAIT has something to confirm. A server that is out of memory still takes PEXPIRE.
redis.call('PEXPIRE', key, string.format('%d', math.max(1, leaseMillis, redis.call('PTTL', key))))
if grant > tonumber(state:sub(1, 16)) then redis.call('SETRANGE', key, '0', string.format('%016d', grant)) end
return 1
