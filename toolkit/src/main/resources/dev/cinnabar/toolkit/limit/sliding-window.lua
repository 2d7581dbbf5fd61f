-- The key is a list, oldest first, with one entry for each millisecond in which permits were granted:
-- the time, and the running total before and after. So the permits in a span are one subtraction.
local key, former = KEYS[1], KEYS[2]
local permits, requests, limit, windowMillis = struct.unpack('>dddd', ARGV[1])
local ENTRY = '>ddd'
local WRAP = 2 ^ 40 -- Totals wrap above the largest limit, so they stay exact for ever.
local time = redis.call('TIME')
local micros = time[2] + 0
local now = time[1] * 1000 + (micros - micros % 1000) / 1000

local function entry(index)
  return struct.unpack(ENTRY, redis.call('LINDEX', key, index))
end

-- The first index whose entry passes a test that all later ones, and the last, pass too. It is usually near the start.
local function search(passes)
  local last = redis.call('LLEN', key) - 1
  local low, high = 0, math.min(1, last)
  while not passes(entry(high)) do low, high = high + 1, math.min(high * 4, last) end
  while low < high do
    local middle = math.floor((low + high) / 2)
    if passes(entry(middle)) then high = middle else low = middle + 1 end
  end
  return low
end

local newest = redis.call('LINDEX', key, '-1')
if not newest then
  local inherited = redis.call('LINDEX', former, '-1')
  if inherited and struct.unpack(ENTRY, inherited) > now - windowMillis then
    redis.call('COPY', former, key)
    redis.call('PEXPIRE', key, string.format('%d', windowMillis))
    newest = inherited
  end
end
local newestAt, newestBefore, total, used = nil, 0, 0, 0
local oldestAt, oldestBefore, oldestAfter
if newest then
  newestAt, newestBefore, total = struct.unpack(ENTRY, newest)
  if newestAt > now then now = newestAt end -- The clock was set back.
  local start = now - windowMillis
  if newestAt <= start then
    redis.call('LTRIM', key, '-1', '-1') -- A slot that is migrating would not take the key back once it is deleted.
  else
    oldestAt, oldestBefore, oldestAfter = entry('0')
    if oldestAt <= start then
      local first = '1' -- Usually only one entry has left the window.
      oldestAt, oldestBefore, oldestAfter = entry(first)
      if oldestAt <= start then
        first = search(function(at) return at > start end)
        oldestAt, oldestBefore, oldestAfter = entry(first)
      end
      redis.call('LTRIM', key, first, '-1')
    end
    used = (total - oldestBefore) % WRAP
  end
end

local left = used < limit and limit - used or 0
local granted = permits * requests <= left and requests or math.floor(left / permits)
if granted > 0 then
  local before = total
  left, total = left - granted * permits, (total + granted * permits) % WRAP
  if newestAt == now then
    redis.call('LSET', key, '-1', struct.pack(ENTRY, now, newestBefore, total))
  else
    redis.call('RPUSH', key, struct.pack(ENTRY, now, before, total))
    redis.call('PEXPIRE', key, string.format('%d', windowMillis))
  end
end
if granted == requests then return left end
local function makesRoom(_, _, after) return (total - after) % WRAP + permits <= limit end
local freedAt = granted == 0 and makesRoom(oldestAt, oldestBefore, oldestAfter) and oldestAt or entry(search(makesRoom))
return {left, freedAt + windowMillis - now, granted}
