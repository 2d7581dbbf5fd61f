-- Adds pairs of hashes to the filter and to the one being built, each in its own shape.
local function addTo(key)
  local _, state, hashes, _, size = headerOf(key)
  if not state or size == 0 then return nil end
  for at = 1, #ARGV, 2 do
    local first, step = tonumber(ARGV[at]), tonumber(ARGV[at + 1])
    for round = 0, hashes - 1 do
      redis.call('SETBIT', key, string.format('%d', HEADER_SIZE * 8 + (first + round * step) % size), '1')
    end
  end
  return state
end

local state = addTo(bits)
if not addTo(added) and state == REBUILDING then setState(READY) end -- The rebuild was abandoned.
