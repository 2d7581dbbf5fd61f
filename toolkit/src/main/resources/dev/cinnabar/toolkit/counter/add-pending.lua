return once(KEYS[2], function()
  redis.call('HINCRBY', KEYS[1], ARGV[1], ARGV[2])
  return 1
end)
