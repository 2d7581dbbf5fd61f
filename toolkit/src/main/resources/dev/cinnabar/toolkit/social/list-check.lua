local now = clock()
local function lists(key)
  local ends = redis.call('ZSCORE', key, ARGV[1])
  return ends == 'inf' or (ends and tonumber(ends) > now)
end
return lists(KEYS[2]) and 'DENIED' or lists(KEYS[1]) and 'ALLOWED' or 'UNLISTED'
