-- Finds or removes the entry with this start in a page of the ready list. Returns nil if the search must go on.
local ready, verb, start = KEYS[1], ARGV[1], ARGV[2]
local page = redis.call('LRANGE', ready, ARGV[3], ARGV[4])
for _, entry in ipairs(page) do
  if entry:sub(1, #start) == start then return verb == 'FIND' and 1 or redis.call('LREM', ready, -1, entry) end
end
return #page == 0 and 0
