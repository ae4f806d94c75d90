local NAMES = { "goblin", "orc", "dragon", "bat", "skeleton" }

local function report(round)
    local lines = {}
    for i = 0, 999 do
        lines[i + 1] = NAMES[i % 5 + 1] .. " #" .. i + round .. " has " .. i * round % 997 .. " hp"
    end
    return table.concat(lines, "\n")
end

local total = 0
for round = 0, 149 do
    local text = report(round)
    total = total + #text + text:find(" #502 ", 1, true) - 1
end
return total
