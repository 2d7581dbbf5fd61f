-- The server's clock in microseconds, as a score that lists members by age.
local function stamp()
  local time = redis.call('TIME')
  return string.format('%s%06d', time[1], time[2])
end
