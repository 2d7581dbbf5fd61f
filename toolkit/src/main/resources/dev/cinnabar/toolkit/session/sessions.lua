-- One user's sessions. `ends` scores each id by when it expires. `records` has the user's name under "user", each
-- session's data under its id, and its start under the id and "@". Both keys expire with the last session.
local ends, records = KEYS[1], KEYS[2]
local now = clock()

local function endOf(id)
  return tonumber(redis.call('ZSCORE', ends, id)) or 0
end

local function drop(ids)
  for _, id in ipairs(ids) do
    redis.call('ZREM', ends, id)
    redis.call('HDEL', records, id, id .. '@')
  end
end

local function expireWithLast()
  local last = tonumber(redis.call('ZRANGE', ends, -1, -1, 'WITHSCORES')[2]) or 0
  redis.call('PEXPIREAT', ends, last)
  redis.call('PEXPIREAT', records, last)
end

local function describe(id, expiresAt)
  local fields = redis.call('HMGET', records, 'user', id, id .. '@')
  return {id, fields[1], fields[2], fields[3], expiresAt}
end
