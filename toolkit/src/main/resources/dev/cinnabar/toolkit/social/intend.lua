redis.call('ZADD', KEYS[1], (clock()), ARGV[1])
