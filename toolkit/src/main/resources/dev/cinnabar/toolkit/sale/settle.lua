-- Moves an unpaid reservation to a state, if one is given, and returns it as it then is.
local json, reservation = find(ARGV[3])
if json and ARGV[4] and reservation.state == 'RESERVED' then return settle(reservation, ARGV[4]) end
return json
