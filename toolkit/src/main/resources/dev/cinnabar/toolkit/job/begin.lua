-- Starts a run if one is due by the rule and none is going on. `millis` is the tick, the period or the delay.
-- Returns 0 if it does not, 2 if the server knows no earlier run, and otherwise 1.
local job, ticks = KEYS[1], KEYS[2]
local id, instance, lease, rule, millis = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4], tonumber(ARGV[5])
local REMEMBERED_TICKS = 1000
local now = clock()
local function text(number) return string.format('%d', number) end

local last = redis.call('HMGET', job, 'id', 'outcome', 'leaseEnd', 'due', 'ended')
if last[1] == id then -- The reply to the first attempt was lost.
  redis.call('HSET', job, 'leaseEnd', text(now + lease))
  return 1
end
local running = last[2] == 'RUNNING' and tonumber(last[3]) > now
local due = now

if rule == 'TICK' then
  -- Ticks are kept in the order of asking. If only the highest were kept, one wrong clock could stop the job for years.
  if redis.call('ZADD', ticks, 'NX', text(now), ARGV[5]) == 0 then return 0 end
  redis.call('ZREMRANGEBYRANK', ticks, '0', text(-REMEMBERED_TICKS - 1))
elseif last[1] and rule == 'RATE' then
  -- A timer may be a little early. Runs keep to their plan, unless a whole period was missed or the clock was set back.
  local planned, slack = last[4] + millis, math.min(millis / 2, math.max(millis / 10, 1000))
  local late = now - (planned - slack)
  if late < 0 and late >= -2 * millis then return 0 end
  if late >= 0 and late < millis then due = planned end
elseif last[1] then
  -- The hundredth allows for a timer that runs faster than the server's clock.
  local rested = now - tonumber(last[2] == 'RUNNING' and last[3] or last[5])
  if rested >= 0 and rested < millis * 0.99 then return 0 end
end
if running then return 0 end

redis.call('HSET', job, 'id', id, 'instance', instance, 'outcome', 'RUNNING', 'started', text(now),
  'leaseEnd', text(now + lease), 'due', text(due))
return last[1] and 1 or 2
