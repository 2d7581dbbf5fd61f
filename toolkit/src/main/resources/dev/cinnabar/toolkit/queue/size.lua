local ready, delayed, held, dead = KEYS[2], KEYS[3], KEYS[5], KEYS[6]
local due = redis.call('ZCOUNT', delayed, '-inf', (clock()))
return {redis.call('LLEN', ready) + due, redis.call('ZCARD', delayed) - due, redis.call('ZCARD', held), redis.call('ZCARD', dead)}
