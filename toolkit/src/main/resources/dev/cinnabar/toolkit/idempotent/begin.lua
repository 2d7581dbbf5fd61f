-- The key is a hash of state, owner, fingerprint and result. Returns nil if the caller is to run the work.
local key, id, fingerprint, leaseMillis = KEYS[1], ARGV[1], ARGV[2], ARGV[3]
local known = redis.call('HMGET', key, 'state', 'result', 'fingerprint')
if known[1] then
  if known[3] ~= fingerprint then return {'reused'} end
  return {known[1], known[2]}
end
redis.call('HSET', key, 'state', 'running', 'owner', id, 'fingerprint', fingerprint)
redis.call('PEXPIRE', key, leaseMillis)
return false
