-- If the item is sold out, returns the fingerprints of the requests that reserved it.
local stock, _, start = offerOf(ARGV[3])
if not stock or now < start or takenOf(ARGV[3]) < stock then return false end
return redis.call('GET', KEYS[8]) or ''
