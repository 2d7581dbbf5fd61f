-- A grant number is the server's time in microseconds, or one more than the last if that is larger.
-- So it still rises after the key has expired, and after a restart or failover has lost it.
local function nextGrant(time, last)
  local now = time[1] * 1000000 + time[2]
  if last >= now then return last + 1 end
  return now
end
