-- Answers a request that take.lua did not grant. Returns a list of the earlier reservation with this id, a refusal's
-- name, or nil if stock came back and the caller is to ask again.
if not refused then return {(find(id))} end
-- Expiring can empty a key, which a slot that is migrating would not take back halfway through a reservation.
if expireOverdue() > 0 then return false end
return refused
