local seed = 1
local checksum = 0
for _ = 1, 16 do
    local players = {}
    for id = 0, 4999 do
        seed = seed * 48271 % 2147483647
        players[id + 1] = { id = id, score = seed }
    end
    table.sort(players, function(a, b) return a.score - b.score < 0 end)
    for i = 1, #players do checksum = (checksum * 31 + players[i].id) % 1000003 end
end
return checksum
