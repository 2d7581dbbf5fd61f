-- Returns a page of the intents that are over a second old, each with its age.
local now = clock()
local page = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', now - 1000, 'WITHSCORES', 'LIMIT', ARGV[1], ARGV[2])
for at = 2, #page, 2 do page[at] = now - page[at] end
return page
