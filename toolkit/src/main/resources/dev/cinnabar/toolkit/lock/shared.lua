-- holders is a sorted set of '<id>#<n>', one for each permit, by the end of its lease in milliseconds.
-- state is a hash: grant, writer (an id), waiting, and nextWriter (a client) with nextWriterUntil.
local holders, state = KEYS[1], KEYS[2]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function integer(number) return string.format('%d', number) end

local function leaseEnd(id)
  local score = tonumber(redis.call('ZSCORE', holders, id .. '#1'))
  return score and score > now and score
end

-- Both keys live as long as the last lease needs them. `alone` says that there is no other lease to respect.
local function hold(id, count, untilMillis, alone)
  local score, life = integer(untilMillis), untilMillis - now
  for n = 1, count do redis.call('ZADD', holders, score, id .. '#' .. n) end
  if alone or redis.call('PTTL', holders) < life then
    redis.call('PEXPIRE', holders, integer(life))
    redis.call('PEXPIRE', state, integer(life + 10000))
  end
end
