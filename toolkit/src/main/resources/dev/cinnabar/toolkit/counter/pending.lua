local amounts = {}
for _, key in ipairs({pending, batch}) do
  local parts = redis.call('HGET', key, '') or ''
  for at = 1, #parts, PART_SIZE do
    amounts[#amounts + 1] = redis.call('HGET', key, parts:sub(at, at + TERM_SIZE - 1) .. ARGV[1]) or '0'
  end
end
return amounts
