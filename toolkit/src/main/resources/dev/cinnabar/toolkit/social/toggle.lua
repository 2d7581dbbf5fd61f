return once(KEYS[2], function()
  if redis.call('ZREM', KEYS[1], ARGV[1]) == 1 then return 0 end
  return redis.call('ZADD', KEYS[1], stamp(), ARGV[1])
end)
