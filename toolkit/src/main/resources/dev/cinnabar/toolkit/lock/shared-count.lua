return redis.call('ZCOUNT', holders, '(' .. integer(now), '+inf')
