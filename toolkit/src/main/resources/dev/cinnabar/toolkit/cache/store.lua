-- For the scripts that store a value. A large one is in the key `upload`, and its body is only the header and the tags.
local upload = KEYS[6]

local function hasArrived()
  return not upload or redis.call('EXISTS', upload) == 1
end

-- The body arrives with room for its header, because joining strings would copy and hash the value again.
local function store(body, times)
  local refreshIn, expireIn, keepFor = struct.unpack('>ddd', times)
  -- The body has its kind and the rest of its header already, with no lease.
  local header = struct.pack('>c1c8ddd', body, generation, tagClock, now + refreshIn, now + expireIn)
  local life = millis(keepFor - 1000)
  keepBucketFor(keepFor > expireIn and keepFor or expireIn) -- Reads may keep an idle entry until it expires.
  if upload then
    redis.call('RENAME', upload, entry)
    redis.call('PEXPIRE', entry, life)
  elseif #body > 1024 then
    redis.call('SET', entry, body, 'PX', life)
  else
    return redis.call('SET', entry, header .. string.sub(body, LEASE_AT + 1), 'PX', life)
  end
  redis.call('SETRANGE', entry, '0', header)
end

local function dropUpload()
  if upload then redis.call('DEL', upload) end
end
