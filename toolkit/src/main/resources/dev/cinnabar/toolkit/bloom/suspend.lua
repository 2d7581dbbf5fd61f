-- A rebuild that is running may have missed the same ids, so it ends too.
redis.call('UNLINK', added, upload)
if headerOf(bits) then setState(NOT_READY) end
