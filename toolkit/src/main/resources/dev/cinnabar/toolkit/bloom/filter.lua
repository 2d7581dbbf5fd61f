-- What every filter script starts with. Shape.java describes the header.
local bits, added, upload = KEYS[1], KEYS[2], KEYS[3]
local HEADER, HEADER_SIZE = '>c12BBI2I4c12', 32
local STATE_AT, NOT_READY, READY, REBUILDING = 12, 0, 1, 2

-- Returns term, state, hashes, padding, size and rebuild id, or nothing.
local function headerOf(key)
  local header = redis.call('GETRANGE', key, 0, HEADER_SIZE - 1)
  if #header == HEADER_SIZE then return struct.unpack(HEADER, header) end
end

local function setState(state)
  redis.call('SETRANGE', bits, STATE_AT, string.char(state))
end

local function belongsTo(key, term, rebuild)
  local storedTerm, _, _, _, _, storedRebuild = headerOf(key)
  return storedTerm == term and storedRebuild == rebuild
end
