-- A part is numbered with its first amount, so any copy of the data that has the amount has the number too.
-- Numbers follow the clock, so that they still rise after the keys were deleted.
local term, id, amount = ARGV[1], ARGV[2], ARGV[3]
return once(KEYS[4], function()
  redis.call('HINCRBY', pending, term .. id, amount)
  local parts = redis.call('HGET', pending, '') or ''
  for at = 1, #parts, PART_SIZE do
    if parts:sub(at, at + TERM_SIZE - 1) == term then return 1 end
  end
  local number = string.format('%016d', math.max((tonumber(redis.call('GET', lastNumber)) or 0) + 1, (clock())))
  redis.call('SET', lastNumber, number)
  redis.call('HSET', pending, '', parts .. term .. number)
  return 1
end)
