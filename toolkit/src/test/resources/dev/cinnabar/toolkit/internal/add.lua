-- Adds ARGV[1] to every key, and returns the last sum.
local sum
for _, key in ipairs(KEYS) do sum = redis.call('INCRBY', key, ARGV[1]) end
return sum
