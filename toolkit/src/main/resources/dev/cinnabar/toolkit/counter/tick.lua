-- Claims a microsecond, counted from 2025, that nobody has claimed before. ARGV[1] is the least that the caller takes.
local time = redis.call('TIME')
local unclaimed = (tonumber(redis.call('GET', KEYS[1])) or 0) + 1
local tick = math.max(unclaimed, tonumber(ARGV[1]), (time[1] - 1735689600) * 1000000 + time[2])
redis.call('SET', KEYS[1], string.format('%d', tick))
return tick
