if redis.call('HGET', batch, '') == ARGV[1] then redis.call('UNLINK', batch) end
