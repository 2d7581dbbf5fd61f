-- Settles what a plain read could not, and grants the lease if the entry needs loading and nobody is at it.
local leaseTime, unreadable = tonumber(ARGV[3]), ARGV[4]
local since = ARGV[5] and moment(ARGV[5])
local NOT_GRANTED, GRANTED, OUTDATED = 0, 1, 2
open()

local stored = redis.call('GET', entry)
local refreshAt, leasedUntil, token = 0, 0, NO_TOKEN
if stored and #stored >= HEADER_SIZE and string.sub(stored, 2, 9) == generation
    and string.sub(stored, 1, LEASE_AT) ~= unreadable then
  local _, _, stamp, storedRefreshAt, _, storedUntil, storedToken, tagsSize = struct.unpack(HEADER, stored)
  if tagsHold(stored, stamp) then
    refreshAt, leasedUntil, token = storedRefreshAt, storedUntil, storedToken
    if tagsSize > 0 and stamp < tagClock then redis.call('SETRANGE', entry, TAG_STAMP_AT, struct.pack('>d', tagClock)) end
  else
    stored = false
  end
else
  stored = false
end

if leaseTime == 0 or now < refreshAt or now < leasedUntil then return {now, NOT_GRANTED, stored} end
if since and writerAfter(since) then return {now, OUTDATED, stored} end

-- A takeover keeps the token. Nothing was invalidated since the first loader began, so its value is still good.
if token == NO_TOKEN then token = nonce end
local lease = struct.pack('>dc8', now + leaseTime, token)
local life = math.max(10 * leaseTime, 600e6)
if stored then
  redis.call('SETRANGE', entry, LEASE_AT, lease)
  if string.sub(stored, 1, 1) == 'L' then
    keepBucketFor(life)
    redis.call('PEXPIRE', entry, millis(life))
  end
else
  keepBucketFor(life)
  redis.call('SET', entry, struct.pack(HEADER, 'L', generation, 0, 0, 0, now + leaseTime, token, 0, NO_TOKEN), 'PX', millis(life))
end
return {now, GRANTED, stored, lease, math.min(tagClock, since or tagClock)}
