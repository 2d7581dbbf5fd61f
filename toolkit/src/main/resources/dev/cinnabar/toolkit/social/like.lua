return redis.call('ZADD', KEYS[1], 'NX', stamp(), ARGV[1])
