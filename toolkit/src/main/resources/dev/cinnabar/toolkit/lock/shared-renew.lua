-- Raises the lease to at least the one given. Returns 0 if the hold is gone.
local id, count, leaseMillis = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local current = leaseEnd(id)
if not current then return 0 end
-- After this first write, a server that is out of memory lets the script go on.
redis.call('ZREMRANGEBYSCORE', holders, '-inf', integer(now))
hold(id, count, math.max(current, now + leaseMillis))
return 1
