local live, sessions = redis.call('ZREVRANGEBYSCORE', ends, '+inf', now + 1, 'WITHSCORES'), {}
for at = 1, #live, 2 do
  local session = describe(live[at], tonumber(live[at + 1]))
  if session[3] then sessions[#sessions + 1] = session end
end
return sessions
