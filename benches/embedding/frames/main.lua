local entities = {}
for i = 0, 499999 do entities[i + 1] = { x = i % 100, y = i % 7 } end
local recent = {}
for i = 1, 64 do recent[i] = false end
local cursor = 0

function frame()
    local first = cursor
    local sum = 0
    for i = 1, 5000 do
        local entity = entities[first + i]
        local moved = { x = entity.x + 1, y = entity.y }
        recent[i % 64 + 1] = moved
        entity.x = moved.x
        sum = sum + moved.x + moved.y
    end
    cursor = (first + 5000) % 500000
    return sum
end
