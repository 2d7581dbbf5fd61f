expireOverdue()
return math.max(0, (offerOf(ARGV[3]) or 0) - takenOf(ARGV[3]))
