-- A hash of counts has a part for each primary that added to it. An amount is under "<term><id>", and the empty field
-- lists the parts as "<term><16-digit number>".
local TERM_SIZE, PART_SIZE = 12, 28
local pending, batch, lastNumber = KEYS[1], KEYS[2], KEYS[3]
