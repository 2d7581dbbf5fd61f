-- Stores a written value, or evicts if another write may have overlapped it.
local MAX_CARRIED = 4096
local writer, channel, notice, body = ARGV[3], ARGV[4], ARGV[5], ARGV[6]
local since, mode = moment(ARGV[8]), ARGV[9]
open()
local stored
if mode == 'absent' then
  local old = redis.call('GET', entry)
  if old and #old >= HEADER_SIZE then
    local kind, oldGeneration, stamp, _, expiresAt = struct.unpack(HEADER, old)
    if kind ~= 'L' and oldGeneration == generation and now < expiresAt and tagsHold(old, stamp) then
      dropUpload()
      return {now, 'PRESENT'}
    end
  end
  stored = hasArrived()
else
  local other = writerAfter(since)
  -- When `since` is only a window, the caller's own earlier write is known to come first.
  stored = (not other or (mode == 'window' and other == writer)) and tagsHold(body, since) and hasArrived()
end
if stored then
  -- Notice.java describes what is added.
  local replaced = redis.call('GETRANGE', entry, '53', '60')
  notice = notice .. (#replaced == 8 and replaced or NO_TOKEN) .. (not upload and #body <= MAX_CARRIED and body or '')
  store(body, ARGV[7])
else
  dropUpload()
  redis.call('DEL', entry)
end
noteWrites(writer, 5)
redis.call('PUBLISH', channel, notice)
return {now, stored and 'STORED' or 'INVALIDATED'}
