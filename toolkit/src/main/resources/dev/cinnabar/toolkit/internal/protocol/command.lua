-- Runs a plain command whose keys come first.
local words = {ARGV[1], unpack(KEYS)}
for at = 2, #ARGV do words[#words + 1] = ARGV[at] end
return redis.call(unpack(words))
