local ended = redis.call('ZCOUNT', KEYS[1], '-inf', (clock()))
return redis.call('ZRANGE', KEYS[1], ended + ARGV[1], ended + ARGV[2])
