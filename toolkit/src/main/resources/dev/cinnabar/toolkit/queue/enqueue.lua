-- Makes a stored message available. An entry is "<attempts so far> <id>". Workers only sleep on an empty list.
local function enqueue(ready, channel, entry)
  if redis.call('RPUSH', ready, entry) == 1 then redis.call('PUBLISH', channel, '') end
end
