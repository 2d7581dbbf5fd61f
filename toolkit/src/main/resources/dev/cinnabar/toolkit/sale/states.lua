-- How reservations are found and ended. It follows sale.lua.

-- Ends an unpaid reservation. Every path to a final state leads through here, once.
local function settle(reservation, state)
  -- First, because a script that stopped at a denied channel would leave stock both returned and reserved.
  if state ~= 'CONFIRMED' then redis.call('PUBLISH', saleChannel, reservation.item) end
  redis.call('ZREM', unpaid, reservation.id)
  if state ~= 'CONFIRMED' then
    local item, field = reservation.item, buyerField(reservation.item, reservation.buyer)
    redis.call('HINCRBY', taken, item, -reservation.quantity)
    if redis.call('HINCRBY', bought, field, -reservation.quantity) == 0 then redis.call('HDEL', bought, field) end
  end
  reservation.state = state
  local json = cjson.encode(reservation)
  record(reservation.id, state, json)
  return json
end

-- Returns a reservation as JSON and as a table, having expired it if its time is up.
local function find(id)
  local json = redis.call('HGET', reservations, id)
  if not json then return false end
  local reservation = cjson.decode(json)
  if reservation.state == 'RESERVED' and reservation.expiresAtMillis <= now then json = settle(reservation, 'EXPIRED') end
  return json, reservation
end

local function expireOverdue()
  local ids = redis.call('ZRANGEBYSCORE', unpaid, '-inf', now, 'LIMIT', 0, 100)
  for _, id in ipairs(ids) do
    if not find(id) then redis.call('ZREM', unpaid, id) end
  end
  return #ids
end
