-- Turns the pending counts into the next batch, unless one is unfinished. Returns its number, and 1 if it is new.
-- Numbers follow the clock, so that they still rise after Redis has lost its data.
local pending, batch, number = KEYS[1], KEYS[2], KEYS[3]
local last = tonumber(redis.call('GET', number)) or 0
if redis.call('EXISTS', batch) == 1 then return {last, 0} end
if redis.call('EXISTS', pending) == 0 then return false end
local following = math.max(last + 1, (clock()))
redis.call('RENAME', pending, batch)
redis.call('SET', number, string.format('%d', following))
return {following, 1}
