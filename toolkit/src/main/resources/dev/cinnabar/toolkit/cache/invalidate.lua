-- The deletion comes first: a server that is out of memory lets a script go on once it has written.
redis.call('DEL', unpack(KEYS, 5))
open()
noteWrites(ARGV[3], #KEYS)
redis.call('PUBLISH', ARGV[4], ARGV[5])
return {now}
