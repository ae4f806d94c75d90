local entries = {}
local seed = 1
local total = 0
for i = 0, 849999 do
    seed = seed * 48271 % 2147483647
    local key = seed % 20000 * 1009
    local value = entries[key]
    if value then
        total = total + value
        entries[key] = nil
    else
        entries[key] = i % 100
    end
end
for key, value in pairs(entries) do total = total + key % 7 + value end
return total
