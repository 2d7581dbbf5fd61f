local wasLive = endOf(ARGV[1]) > now
drop({ARGV[1]})
expireWithLast()
return wasLive
