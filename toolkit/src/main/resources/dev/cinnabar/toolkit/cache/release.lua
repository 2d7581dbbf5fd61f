-- Gives a lease back, unless another loader has taken it over.
local header = redis.call('GETRANGE', entry, '0', HEADER_SIZE - 1)
if string.sub(header, LEASE_AT + 1, LEASE_AT + 16) == ARGV[3] then
  if string.sub(header, 1, 1) == 'L' then
    redis.call('DEL', entry)
  else
    redis.call('SETRANGE', entry, LEASE_AT, struct.pack('>d', 0))
  end
end
return {now}
