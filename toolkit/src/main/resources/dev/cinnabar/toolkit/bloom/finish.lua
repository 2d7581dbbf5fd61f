-- Ends a rebuild. If it is complete and nothing was lost on the way, it becomes the filter.
local term, rebuild, complete = ARGV[1], ARGV[2], ARGV[3] == '1'
if not belongsTo(added, term, rebuild) then return 0 end
complete = complete and belongsTo(upload, term, rebuild)
if complete then redis.call('BITOP', 'OR', bits, added, upload) end -- The two headers are equal.
redis.call('UNLINK', added, upload)
return complete and 1 or 0
