-- Renews a rebuild's lease, and stores a piece of its bits if one is given.
local term, rebuild, lease, offset, piece = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
if not (belongsTo(added, term, rebuild) and belongsTo(upload, term, rebuild)) then return 0 end
if piece then redis.call('SETRANGE', upload, offset, piece) end
redis.call('PEXPIRE', added, lease)
redis.call('PEXPIRE', upload, lease)
return 1
