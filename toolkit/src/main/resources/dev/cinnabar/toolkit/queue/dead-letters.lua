local messages, dead, reasons = KEYS[1], KEYS[6], KEYS[7]
local page, letters = redis.call('ZRANGE', dead, ARGV[1], ARGV[2], 'WITHSCORES'), {}
for at = 1, #page, 2 do
  local id = page[at]
  letters[#letters + 1] = {id, tonumber(page[at + 1]), redis.call('HGET', reasons, id), redis.call('HGET', messages, id)}
end
return letters
