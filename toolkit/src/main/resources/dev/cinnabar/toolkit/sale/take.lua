-- Makes a new reservation, and returns the end of its time to pay. Otherwise the script goes on to reserve.lua.
-- This comes before states.lua, since making that file's functions costs as much as a command.
local fingerprints = KEYS[8]
local item, buyer, quantity, id, fingerprint, jsonUpToExpiry = ARGV[3], ARGV[4], ARGV[5] + 0, ARGV[6], ARGV[7], ARGV[8]
local refused
if redis.call('HEXISTS', reservations, id) == 0 then
  local stock, limit, start, finish, hold = offerOf(item)
  if not stock then return 'NOT_OFFERED' end
  if now < start then return 'NOT_STARTED' end

  local field, left = buyerField(item, buyer), stock - takenOf(item)
  refused = left <= 0 and 'SOLD_OUT'
    or now >= finish and 'ENDED'
    or (redis.call('HGET', bought, field) or 0) + quantity > limit and 'OVER_LIMIT'
    or quantity > left and 'NOT_ENOUGH'
  if not refused then
    local expiresAt = string.format('%d', now + hold)
    redis.call('HINCRBY', taken, item, ARGV[5])
    redis.call('HINCRBY', bought, field, ARGV[5])
    redis.call('ZADD', unpaid, expiresAt, id)
    redis.call('APPEND', fingerprints, fingerprint)
    record(id, 'RESERVED', jsonUpToExpiry .. expiresAt .. '}')
    return now + hold
  end
end
