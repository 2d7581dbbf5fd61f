-- Goes before a script whose keys must not have a TTL; see Deadlines.java. The last key is the slot's index of
-- deadlines. The rest of the script sees neither it nor the real `redis`, and works as if its keys had TTLs.
-- It runs on every call, so it makes few functions and tables: each is garbage that the server has to collect.
local call, index, KEYS = redis.call, KEYS[#KEYS], {unpack(KEYS, 1, #KEYS - 1)}
local deadlines, time, millis = {}, nil, nil

local function currentMillis()
  if not millis then
    time = time or call('TIME')
    millis = time[1] * 1000 + math.floor(time[2] / 1000)
  end
  return millis
end

local scores, tidied = call('ZMSCORE', index, unpack(KEYS)), false
for at = 1, #KEYS do
  if scores[at] then
    local key, deadline = KEYS[at], tonumber(scores[at])
    -- The entry is outdated if the key is gone, or if a client that uses TTLs has written it since.
    local applies = call('PTTL', key) == -1
    if applies and deadline >= currentMillis() then
      deadlines[key] = deadline
    else
      if applies then call('UNLINK', key) end
      call('ZREM', index, key)
      tidied = true
    end
  end
end
-- A slot that is migrating refuses a key that was just deleted. Stop before the script has done half of its work.
if tidied and type(redis.pcall('EXISTS', index, unpack(KEYS))) == 'table' then
  return redis.error_reply('TRYAGAIN A key expired while its slot was migrating')
end

local function translate(command, ...)
  local key, value, option, ttl, more = ...
  if command == 'TIME' then
    time = time or call('TIME')
    return time
  elseif command == 'SET' and option then
    assert(option == 'PX' and not more, 'With stored deadlines, SET takes only PX')
    local deadline = currentMillis() + ttl
    call('ZADD', index, string.format('%d', deadline), key)
    deadlines[key] = deadline
    return call('SET', key, value)
  elseif command == 'PEXPIRE' or command == 'PEXPIREAT' then
    local deadline = command == 'PEXPIRE' and currentMillis() + value or tonumber(value)
    if deadline > currentMillis() then
      -- As after PEXPIRE, a server that is out of memory lets the script go on after this write.
      if call('PERSIST', key) == 0 and call('EXISTS', key) == 0 then return 0 end
      if deadline ~= deadlines[key] then call('ZADD', index, string.format('%d', deadline), key) end
      deadlines[key] = deadline
      return 1
    end
    return translate('DEL', key)
  elseif command == 'PTTL' then
    local left = call('PTTL', key)
    return left == -1 and deadlines[key] and deadlines[key] - currentMillis() or left
  elseif command == 'DEL' or command == 'UNLINK' or command == 'SET' or command == 'PERSIST' or command == 'GETDEL' then
    local reply = call(command, ...)
    for at = 1, command == 'SET' and 1 or select('#', ...) do
      key = select(at, ...)
      if deadlines[key] then
        deadlines[key] = nil
        call('ZREM', index, key)
      end
    end
    return reply
  end
  return call(command, ...)
end

local redis = {
  call = translate,
  pcall = function(...)
    local succeeded, reply = pcall(translate, ...)
    return not succeeded and type(reply) ~= 'table' and {err = reply} or reply
  end,
}
