return once(KEYS[2], function()
  if redis.call('LPUSH', KEYS[1], ARGV[1]) > tonumber(ARGV[2]) then redis.call('LTRIM', KEYS[1], 0, ARGV[2] - 1) end
  return 1
end)
