-- The sum is read back as text, since Lua's numbers are not exact beyond 2^53.
local counter, amount, lifetime = KEYS[1], ARGV[1], ARGV[2]
return once(KEYS[2], function()
  local sum = redis.call('INCRBY', counter, amount)
  if lifetime ~= '0' and redis.call('PTTL', counter) == -1 then redis.call('PEXPIRE', counter, lifetime) end
  return math.abs(sum) < 1e15 and sum or redis.call('GET', counter)
end)
