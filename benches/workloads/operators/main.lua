local setmetatable = setmetatable

local Vector = {}

local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end

function Vector.__add(a, b) return setmetatable({ x = a.x + b.x, y = a.y + b.y }, Vector) end
function Vector.__sub(a, b) return setmetatable({ x = a.x - b.x, y = a.y - b.y }, Vector) end
function Vector.__mul(a, factor) return setmetatable({ x = a.x * factor, y = a.y * factor }, Vector) end

local anchor = vector(3.0, 4.0)
local position = vector(10.0, 0.0)
local velocity = vector(0.0, 2.0)
for _ = 1, 85000 do
    velocity = velocity + (anchor - position) * 0.01
    position = position + velocity * 0.01
end
return math.floor((position.x + position.y) * 1000000.0)
