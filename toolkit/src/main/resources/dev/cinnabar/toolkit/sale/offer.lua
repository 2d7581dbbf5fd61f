redis.call('HSET', offers, ARGV[3], ARGV[4])
redis.call('PUBLISH', saleChannel, ARGV[3])
