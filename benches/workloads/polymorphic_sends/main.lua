local Shape = {}
function Shape:cost(rate) return self:area() * rate + self:corners() end
function Shape:corners() return 4 end

-- Inherited methods are copied down, so that a lookup takes one step.
local function subclass(parent)
    local class = {}
    for name, method in pairs(parent) do class[name] = method end
    class.__index = class
    return class
end

local Square = subclass(Shape)
function Square:area() return self.side * self.side end

local Rectangle = subclass(Shape)
function Rectangle:area() return self.width * self.height end

local Circle = subclass(Shape)
function Circle:area() return 3 * self.radius * self.radius end
function Circle:corners() return 0 end

local Frame = subclass(Shape)
function Frame:area() return self.outer * self.outer - self.inner * self.inner end
function Frame:corners() return 8 end

local function makeShape(kind, size)
    if kind == 0 then return setmetatable({ side = size }, Square) end
    if kind == 1 then return setmetatable({ width = size, height = size + 2 }, Rectangle) end
    if kind == 2 then return setmetatable({ radius = size }, Circle) end
    return setmetatable({ outer = size + 3, inner = size }, Frame)
end

local shapes = {}
local seed = 1
for i = 1, 1000 do
    seed = seed * 48271 % 2147483647
    shapes[i] = makeShape(seed % 4, seed % 9 + 1)
end
local total = 0
for round = 0, 599 do
    local rate = round % 5
    for i = 1, #shapes do total = total + shapes[i]:cost(rate) end
end
return total
