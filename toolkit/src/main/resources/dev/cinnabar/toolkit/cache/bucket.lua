-- What every cache script starts with. Times are microseconds on the server's clock. Stored.java describes the formats.
local bucket, writes, olderWrites, tags, entry = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local term, nonce = ARGV[1], ARGV[2]
local BUCKET, HEADER, HEADER_SIZE = '>c12c8dd', '>c1c8ddddc8I4c8', 61
local TAG_STAMP_AT, LEASE_AT, TAGS_SIZE_AT, NO_TOKEN = 9, 33, 49, '\0\0\0\0\0\0\0\0'
local DAY, MAX_WRITES, ANYONE, NOBODY = 86400e6, 1024, '*', ''

local clock = redis.call('TIME')
local now = clock[1] * 1e6 + clock[2]
local generation, tagClock, keptUntil
-- Whether the caller has heard of no write since its moment, and the entry's field and notes in the journal if they
-- have been read.
local heardNoWrite, field, notes = true, nil, nil

local function millis(micros)
  return string.format('%d', micros / 1000 + 1)
end

local function saveBucket()
  redis.call('SET', bucket, struct.pack(BUCKET, term, generation, tagClock, keptUntil), 'PXAT', millis(keptUntil))
end

-- The journal's empty field says since when it is complete, and who may have written before that.
local function startJournal(writer)
  redis.call('HSET', writes, '', struct.pack('>d', now) .. writer)
  redis.call('PEXPIREAT', writes, millis(keptUntil))
end

-- A new generation voids every entry and lease of the bucket.
local function reset(writer)
  generation, tagClock, keptUntil = nonce, 0, now + DAY
  redis.call('UNLINK', writes, olderWrites, tags)
  saveBucket()
  startJournal(writer)
end

local function open()
  local state = redis.call('GET', bucket)
  if not state then return reset(redis.call('EXISTS', writes) == 1 and ANYONE or NOBODY) end
  local storedTerm
  storedTerm, generation, tagClock, keptUntil = struct.unpack(BUCKET, state)
  if storedTerm ~= term then reset(ANYONE) end
end

local function keepBucketFor(life)
  if keptUntil >= now + life then return end
  keptUntil = now + life + DAY
  saveBucket()
  redis.call('PEXPIREAT', writes, millis(keptUntil))
  redis.call('PEXPIREAT', tags, millis(keptUntil))
end

-- A note holds the time, the writer, and the time of the last write by anyone else, so that a writer's own note does not
-- hide that one.
local function noteAfter(previous, writer)
  local by, other = previous and string.sub(previous, 9, 16), ''
  if not previous then
    other = struct.pack('>d', now)
  elseif by == writer then
    other = string.sub(previous, 17)
  elseif by ~= NOBODY or not heardNoWrite then
    other = string.sub(previous, 1, 8)
  end
  return struct.pack('>dc0c0', now, writer, other)
end

-- Records a write of the entries, which are the keys from the fifth to the `last`.
local function noteWrites(writer, last)
  local added
  if notes then
    added = redis.call('HSET', writes, field, noteAfter(notes[1] or notes[2], writer))
  else
    local names, fields = {}, {}
    for at = 5, last do names[at - 4] = string.sub(KEYS[at], #bucket + 1) end
    names[last - 3] = ''
    local before = redis.call('HMGET', writes, unpack(names))
    for at = 1, last - 4 do
      fields[2 * at - 1], fields[2 * at] = names[at], noteAfter(before[at] or before[last - 3], writer)
    end
    added = redis.call('HSET', writes, unpack(fields))
  end
  if added == 0 then return end
  local size = redis.call('HLEN', writes)
  if size > MAX_WRITES then
    redis.call('RENAME', writes, olderWrites)
    startJournal(ANYONE)
  elseif size == added then -- It was evicted, so the older one no longer joins up with it.
    redis.call('UNLINK', olderWrites)
    startJournal(ANYONE)
  end
end

-- Who may have written the entry after `since`, or nil if it is certain that nobody did.
local function writerAfter(since)
  field = string.sub(entry, #bucket + 1)
  local found = redis.call('HMGET', writes, field, '')
  notes = found
  local last = found[1] or found[2]
  if not last then
    redis.call('UNLINK', olderWrites)
    startJournal(ANYONE)
    return ANYONE
  end
  if struct.unpack('>d', last) <= since then return nil end
  if not found[1] then
    found = redis.call('HMGET', olderWrites, field, '')
    last = found[1] or found[2] or last
    if struct.unpack('>d', last) <= since then return nil end
  end
  local writer = string.sub(last, 9, 16)
  -- A journal that began from nothing cannot tell a first use from a flush. The caller's own memory decides.
  if writer == NOBODY then return not heardNoWrite and ANYONE or nil end
  return #last > 16 and struct.unpack('>d', last, 17) > since and ANYONE or writer
end

-- The caller's estimate of a past moment, or the moment's age if this clock has since been set back.
local function moment(packed)
  local estimate, age, heardNone = struct.unpack('>ddd', packed)
  heardNoWrite = heardNone == 1
  return estimate < now - age and estimate or now - age
end

-- Whether none of an entry's tags was invalidated after the stamp. What the set has forgotten counts as invalidated.
local function tagsHold(body, stamp)
  if stamp >= tagClock then return true end
  local packed = string.sub(body, HEADER_SIZE + 1, HEADER_SIZE + struct.unpack('>I4', body, TAGS_SIZE_AT + 1))
  if packed == '' then return true end
  if tonumber(redis.call('ZSCORE', tags, '') or tagClock) > stamp then return false end
  local at = 1
  while at <= #packed do
    local size = struct.unpack('>I4', packed, at)
    if tonumber(redis.call('ZSCORE', tags, 't' .. string.sub(packed, at + 4, at + 3 + size)) or 0) > stamp then
      return false
    end
    at = at + 4 + size
  end
  return true
end
