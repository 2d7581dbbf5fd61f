-- What the scripts of a sale share. `messages` and `ready` are its order queue.
local offers, taken, bought, reservations, unpaid, messages, ready = unpack(KEYS)
local saleChannel, queueChannel = ARGV[1], ARGV[2]
local now = clock()

-- An offer is "<stock> <limit per buyer> <start> <end> <time to pay>", with times in milliseconds.
local function offerOf(item)
  local offer = redis.call('HGET', offers, item)
  if not offer then return nil end
  local stock, limit, start, finish, hold = string.match(offer, '(%S+) (%S+) (%S+) (%S+) (%S+)')
  return stock + 0, limit + 0, start + 0, finish + 0, hold + 0
end

local function takenOf(item)
  return (redis.call('HGET', taken, item) or 0) + 0
end

local function buyerField(item, buyer)
  return #item .. ':' .. item .. ':' .. buyer
end

-- Stores a reservation's new state, and queues it as an event.
local function record(id, state, json)
  redis.call('HSET', reservations, id, json)
  -- The serial number keeps apart the events of a sale that was deleted and opened again.
  local event, serial = state .. ':' .. id, 1
  while redis.call('HSETNX', messages, event, json) == 0 do
    serial = serial + 1
    event = state .. serial .. ':' .. id
  end
  enqueue(ready, queueChannel, '0 ' .. event)
end
