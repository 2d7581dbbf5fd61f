-- Returns 0 if the hold is gone, 1 if it is released, and 2 if waiters were told too.
local key, id, channel = KEYS[1], ARGV[1], ARGV[2]
local state = redis.call('GET', key)
if not state or state:sub(18) ~= id then return 0 end
-- The grant number stays for a while, in case the clock is set back, unless the server is out of memory.
if redis.pcall('SET', key, state:sub(1, 16), 'PX', '10000').err then redis.call('DEL', key) end
if state:byte(17) ~= 119 then return 1 end -- 'w'
redis.pcall('PUBLISH', channel, '') -- Waiters recheck anyway, so a denied channel must not fail the release.
return 2
