local wasLive = isLive(ARGV[1])
drop({ARGV[1]})
expireWithLast()
return wasLive
