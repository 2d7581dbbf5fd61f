-- write.lua's ADD for the usual board: shared ranks, no end, and no request id. Scores are stored negated.
local new = (redis.call('ZSCORE', KEYS[1], ARGV[1]) or 0) + ARGV[2]
if new > 9007199254740991 or new < -9007199254740991 then return nil end
redis.call('ZINCRBY', KEYS[1], ARGV[2], ARGV[1])
return new
