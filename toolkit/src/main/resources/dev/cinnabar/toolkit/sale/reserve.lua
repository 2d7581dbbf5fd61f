-- Returns the end of a new reservation's time to pay, a list of the earlier one with this id, a refusal's name, or nil
-- if stock came back and the caller is to ask again.
local fingerprints = KEYS[8]
local item, buyer, quantity, id, fingerprint = ARGV[3], ARGV[4], tonumber(ARGV[5]), ARGV[6], ARGV[7]

local earlier = find(id)
if earlier then return {earlier} end
local stock, limit, start, finish, hold = offerOf(item)
if not stock then return 'NOT_OFFERED' end
if now < start then return 'NOT_STARTED' end

local field = buyerField(item, buyer)
local function refusal()
  local left = stock - takenOf(item)
  if left <= 0 then return 'SOLD_OUT' end
  if now >= finish then return 'ENDED' end
  if (tonumber(redis.call('HGET', bought, field)) or 0) + quantity > limit then return 'OVER_LIMIT' end
  if quantity > left then return 'NOT_ENOUGH' end
end
local refused = refusal()
-- Expiring can empty a key, which a slot that is migrating would not take back halfway through a reservation.
if refused and expireOverdue() > 0 then return false end
if refused then return refused end

redis.call('HINCRBY', taken, item, ARGV[5])
redis.call('HINCRBY', bought, field, ARGV[5])
redis.call('ZADD', unpaid, now + hold, id)
redis.call('APPEND', fingerprints, fingerprint)
record({id = id, item = item, buyer = buyer, quantity = quantity, state = 'RESERVED', expiresAtMillis = now + hold})
return now + hold
