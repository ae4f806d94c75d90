local words = {}
for i = 0, 4999 do words[i + 1] = "word" .. i * 7 end
local seed = 1
local total = 0
for _ = 1, 52 do
    local counts = {}
    for _ = 1, 12000 do
        seed = seed * 48271 % 2147483647
        local word = words[seed % 5000 + 1]
        counts[word] = (counts[word] or 0) + 1
    end
    for i = 1, #words do
        local word = words[i]
        local count = counts[word]
        if count then total = total + count * #word end
    end
end
return total
