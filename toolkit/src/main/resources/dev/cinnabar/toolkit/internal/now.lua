-- The server's clock in milliseconds, rounded down and then up.
local function clock()
  local time = redis.call('TIME')
  local millis = time[2] / 1000
  return time[1] * 1000 + math.floor(millis), time[1] * 1000 + math.ceil(millis)
end
