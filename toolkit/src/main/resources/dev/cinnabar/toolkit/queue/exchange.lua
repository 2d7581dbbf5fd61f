-- A worker's one call: it reports on the messages that it holds, and takes more.
-- A hold is "<token> <attempt> <id>". The token is unique to a call, so a report on a hold that has ended does nothing.
-- Returns the milliseconds until more may be due (-1 if nothing is), the new holds, and their payloads.
local messages, ready, delayed, seen, held, dead, reasons = unpack(KEYS)
local channel, token = ARGV[1], ARGV[2]
local wanted, visibility, maxAttempts, acks = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local now, nowRoundedUp = clock()
local deadline = string.format('%d', nowRoundedUp + visibility)

local function parse(hold)
  return string.match(hold, '^%S+ (%d+) (.*)$')
end

if acks == 1 then
  if redis.call('ZREM', held, ARGV[7]) == 1 then redis.call('HDEL', messages, (select(2, parse(ARGV[7])))) end
elseif acks > 1 then
  local ids = {}
  for at, score in ipairs(redis.call('ZMSCORE', held, unpack(ARGV, 7, 6 + acks))) do
    if score then ids[#ids + 1] = select(2, parse(ARGV[6 + at])) end
  end
  if #ids > 0 then
    redis.call('ZREM', held, unpack(ARGV, 7, 6 + acks))
    redis.call('HDEL', messages, unpack(ids))
  end
end

local function bury(id, attempt, reason)
  redis.call('ZADD', dead, now, id)
  redis.call('HSET', reasons, id, attempt .. ' ' .. reason)
end

-- Something that no queue wrote becomes a dead letter of its own, so that the entries around it are not lost.
local malformed = 0
local function buryMalformed(entry)
  malformed = malformed + 1
  local id = token .. '.' .. malformed
  redis.call('HSET', messages, id, entry)
  bury(id, 0, 'It is not an entry of a queue')
end

-- A worker that keeps up with plain sends finds none of these keys, and goes straight to the ready list.
local pause = math.huge
if redis.call('EXISTS', held, delayed, seen) > 0 then
  -- Like LPOP below, this needs no memory. After such a write, a server that is full lets the script go on.
  redis.call('ZREMRANGEBYSCORE', seen, '-inf', string.format('%d', now))

  local function putBack(entry)
    if redis.call('LPUSH', ready, entry) == 1 then wake(channel) end
  end

  for at = 7 + acks, #ARGV, 3 do
    local verb, hold, detail = ARGV[at], ARGV[at + 1], ARGV[at + 2]
    if verb == 'EXTEND' then
      redis.call('ZADD', held, 'XX', deadline, hold)
    elseif redis.call('ZREM', held, hold) == 1 then
      local attempt, id = parse(hold)
      if verb == 'RETRY' then
        redis.call('ZADD', delayed, nowRoundedUp + detail, attempt .. ' ' .. id)
      elseif verb == 'RELEASE' then
        putBack((attempt - 1) .. ' ' .. id)
      else
        bury(id, attempt, detail)
      end
    end
  end
  if wanted == 0 then return {0, {}, {}} end

  -- Removes up to 1,000 members whose time has come, and tells when the next one's will.
  local function takeDue(key)
    local first = tonumber(redis.call('ZRANGE', key, '0', '0', 'WITHSCORES')[2]) or math.huge
    if first > now then return {}, first end
    local members = redis.call('ZRANGEBYSCORE', key, '-inf', now, 'LIMIT', 0, 1000)
    redis.call('ZREMRANGEBYRANK', key, 0, #members - 1)
    return members, now
  end

  local abandoned, nextAbandoned = takeDue(held)
  for at = #abandoned, 1, -1 do
    local attempt, id = parse(abandoned[at])
    if not attempt then
      buryMalformed(abandoned[at])
    elseif tonumber(attempt) >= maxAttempts then
      bury(id, attempt, 'Its worker did not report within the visibility time-out')
    else
      putBack(attempt .. ' ' .. id)
    end
  end
  local due, nextDue = takeDue(delayed)
  if #due > 0 and redis.call('RPUSH', ready, unpack(due)) == #due and #due > wanted then
    wake(channel)
  end
  pause = math.min(nextAbandoned, nextDue) - now
end
if wanted == 0 then return {0, {}, {}} end

local entries = redis.call('LPOP', ready, ARGV[3]) or {}
if #entries == wanted then pause = 0 elseif pause == math.huge then pause = -1 end
if #entries == 0 then return {pause, {}, {}} end

-- A payload that came in its entry now moves to the hash, where the others are.
local holds, scored, payloads, moved, storedIds, storedAt = {}, {}, {}, {}, {}, {}
local firstAttempt = token .. ' 1 '
local at = 1
for _, entry in ipairs(entries) do
  local space, first = entry:find(' ', 2, true), entry:byte()
  if space and first == 61 then -- '='
    local id, payload, last = entry:sub(2, space - 1), entry:sub(space + 1), #moved
    holds[at], payloads[at], moved[last + 1], moved[last + 2] = firstAttempt .. id, payload, id, payload
  elseif space == 2 and first == 48 then -- '0'
    local id = entry:sub(3)
    holds[at], storedIds[#storedIds + 1], storedAt[#storedAt + 1] = firstAttempt .. id, id, at
  elseif space and space <= 10 and entry:find('^%d+ ') then
    local id = entry:sub(space + 1)
    holds[at] = token .. ' ' .. (entry:sub(1, space - 1) + 1) .. ' ' .. id
    storedIds[#storedIds + 1], storedAt[#storedAt + 1] = id, at
  else
    buryMalformed(entry)
  end
  if holds[at] then
    scored[2 * at - 1], scored[2 * at], at = deadline, holds[at], at + 1
  end
end
if at > 1 then redis.call('ZADD', held, unpack(scored)) end
if #moved > 0 then redis.call('HSET', messages, unpack(moved)) end
if #storedIds > 0 then
  for n, payload in ipairs(redis.call('HMGET', messages, unpack(storedIds))) do payloads[storedAt[n]] = payload end
end
return {pause, holds, payloads}
