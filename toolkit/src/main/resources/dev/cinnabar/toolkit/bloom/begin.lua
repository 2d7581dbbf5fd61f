-- Starts a rebuild, unless one is running. From now on every add also goes to `added`.
local term, rebuild, hashes, size, lease = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4]), ARGV[5]
if headerOf(added) == term then return 0 end
local header = struct.pack(HEADER, term, READY, hashes, 0, size, rebuild)
redis.call('SET', added, header, 'PX', lease)
redis.call('SET', upload, header, 'PX', lease)
local _, state = headerOf(bits)
if state == READY then setState(REBUILDING) end
return 1
