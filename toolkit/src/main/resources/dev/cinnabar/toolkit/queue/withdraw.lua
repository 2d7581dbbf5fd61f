-- Removes the entry with this start from a page of the ready list. Returns nil if the search must go on.
local ready, start = KEYS[1], ARGV[1]
local page = redis.call('LRANGE', ready, ARGV[2], ARGV[3])
for _, entry in ipairs(page) do
  if entry:sub(1, #start) == start then return redis.call('LREM', ready, -1, entry) end
end
return #page == 0 and 0
