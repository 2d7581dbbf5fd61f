-- Runs a step that returns a whole number, or nil if it refuses. If `memory` names a key, the number is kept there for
-- an hour, and a repeat gets it without the step being run.
local function once(memory, step)
  if not memory then return step() end
  local result = redis.call('GET', memory)
  if result then return result end
  result = step()
  if result then
    redis.call('SET', memory, type(result) == 'number' and string.format('%d', result) or result, 'PX', '3600000')
  end
  return result
end
