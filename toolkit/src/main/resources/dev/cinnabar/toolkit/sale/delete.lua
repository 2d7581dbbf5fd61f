-- The keys from the eighth on are the items' fingerprints. Returns 0 if an item was added since they were listed.
local items = redis.call('HKEYS', offers)
if #items > #KEYS - 7 then return 0 end
redis.call('UNLINK', offers, taken, bought, reservations, unpaid)
for at = 8, #KEYS do redis.call('UNLINK', KEYS[at]) end
for _, item in ipairs(items) do redis.call('PUBLISH', saleChannel, item) end
return 1
