-- Reads the positions from `first` to `last`, which count from a member's own if one is named.
-- Returns the first position, how many have a better score than it, and the members with their scores.
local board, serials = KEYS[1], KEYS[2]
local firstCome, first, last, member = ARGV[1] == '1', tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4]

if member then
  if firstCome then
    local serial = redis.call('HGET', serials, '=' .. member)
    member = serial and serial .. member
  end
  local position = member and redis.call('ZRANK', board, member)
  if not position then return {0, 0, {}} end
  first, last = math.max(0, position + first), position + last
end
local page, better = redis.call('ZRANGE', board, first, last, 'WITHSCORES'), first
if first > 0 and page[2] and not firstCome then better = redis.call('ZCOUNT', board, '-inf', '(' .. page[2]) end
return {first, better, page}
