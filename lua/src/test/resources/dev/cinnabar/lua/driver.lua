-- Runs ARGV[1] with the other arguments, and describes the outcome on one line. Tables show in the order of pairs.
local function show(value, depth)
  local kind = type(value)
  if kind == 'string' then
    return '"' .. value:gsub('[%c\128-\255]', function(c) return '\\' .. c:byte() end) .. '"'
  elseif kind == 'number' then
    return value ~= value and 'nan' or string.format('%.17g', value)
  elseif kind == 'table' and depth < 5 then
    local parts = {}
    for k, v in pairs(value) do parts[#parts + 1] = show(k, depth + 1) .. '=' .. show(v, depth + 1) end
    return '{' .. table.concat(parts, ',') .. '}'
  end
  return (kind == 'boolean') and tostring(value) or kind
end
local function describe(ok, ...)
  local parts = {ok and 'ok' or 'error'}
  for i = 1, select('#', ...) do parts[i + 1] = show((select(i, ...)), 0) end
  return table.concat(parts, ' ')
end
local program, problem = loadstring(ARGV[1], '=t')
if not program then return 'syntax ' .. show(problem, 0) end
return describe(pcall(program, unpack(ARGV, 2)))
