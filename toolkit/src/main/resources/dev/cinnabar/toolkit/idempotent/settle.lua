-- Frees the key, renews its lease ('running') or stores an outcome. An empty id frees a stored outcome.
-- Returns 0 if another attempt has the key.
local key, id, state, lifeMillis, fingerprint, result = KEYS[1], ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
local known, owner = unpack(redis.call('HMGET', key, 'state', 'owner'))
local running = known == 'running'
if state == 'free' then
  if (running and owner == id) or (not running and id == '') then return redis.call('DEL', key) end
  return 0
end
if state == 'running' then
  if running and owner == id then return redis.call('PEXPIRE', key, lifeMillis) end
  return 0
end
-- An outcome is stored even after its lease has lapsed, unless another attempt has begun.
if known and owner ~= id then return 0 end
redis.call('HSET', key, 'state', state, 'owner', id, 'fingerprint', fingerprint, 'result', result)
return redis.call('PEXPIRE', key, lifeMillis)
