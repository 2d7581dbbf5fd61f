-- Stores a loaded value, unless its lease or one of its tags was invalidated meanwhile.
local lease, stamp, body = ARGV[3], tonumber(ARGV[4]), ARGV[5]
open()
local header = redis.call('GETRANGE', entry, '0', HEADER_SIZE - 1)
if string.sub(header, 2, 9) ~= generation or string.sub(header, LEASE_AT + 9, LEASE_AT + 16) ~= string.sub(lease, 9) then
  dropUpload()
  return {now, 0}
end
if not (tagsHold(body, stamp) and hasArrived()) then
  dropUpload()
  redis.call('DEL', entry)
  return {now, 0}
end
store(body, ARGV[6])
return {now, 1}
