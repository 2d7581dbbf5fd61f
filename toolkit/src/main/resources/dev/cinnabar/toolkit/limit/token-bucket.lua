-- The key holds the permits that were missing from the bucket at a time in microseconds. A full bucket has no key.
local key, former = KEYS[1], KEYS[2]
local permits, requests, capacity, periodMicros, refill = struct.unpack('>ddddd', ARGV[1])
local microsPerPermit = periodMicros / refill
local STATE = '>dd'
local ROUNDING = 1e-9
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]

local missing = 0
local state = redis.call('GET', key) or redis.call('GET', former)
if state then
  local before, at = struct.unpack(STATE, state)
  if before > capacity then before = capacity end -- The capacity was lowered.
  if at > now then now = at end -- The clock was set back.
  missing = before - (now - at) / microsPerPermit
  if missing < 0 then missing = 0 end
end

local left = capacity - missing + ROUNDING -- Replies are rounded down.
local granted = left / permits >= requests and requests or math.floor(left / permits)
if granted > 0 then
  missing, left = missing + granted * permits, left - granted * permits
  local fullMillis = string.format('%d', missing * microsPerPermit / 1000 + 2)
  redis.call('SET', key, struct.pack(STATE, missing, now), 'PX', fullMillis)
end
if granted == requests then return left end
return {left, math.ceil((permits - left) * microsPerPermit / 1000), granted}
