-- Turns the pending counts into the batch, unless one is unfinished. Returns its parts, its size, and 1 if it is new.
local isNew = redis.call('EXISTS', batch) == 0
if isNew then
  if redis.call('EXISTS', pending) == 0 then return false end
  redis.call('RENAME', pending, batch)
end
return {redis.call('HGET', batch, ''), redis.call('HLEN', batch), isNew and 1 or 0}
