if redis.call('GET', KEYS[3]) == ARGV[1] then redis.call('UNLINK', KEYS[2]) end
