local abs, floor, remove = math.abs, math.floor, table.remove

local ARENA = 600.0
local CELL = 16.0
local MAX_RADIUS = 5.0

local seed = 1
local function random(bound)
    seed = seed * 48271 % 2147483647
    return seed % bound
end

local function cellOf(coordinate) return floor(coordinate / CELL) end
local function keyOf(column, row) return column * 65536 + row end

local SpatialHash = {}
SpatialHash.__index = SpatialHash

function SpatialHash.new() return setmetatable({ buckets = {} }, SpatialHash) end

function SpatialHash:place(ball)
    local key = keyOf(cellOf(ball.x), cellOf(ball.y))
    if key == ball.key then return end
    if ball.key then self:remove(ball) end
    local bucket = self.buckets[key]
    if bucket then bucket[#bucket + 1] = ball else self.buckets[key] = { ball } end
    ball.key = key
end

function SpatialHash:remove(ball)
    local bucket = self.buckets[ball.key]
    for i = 1, #bucket do
        if bucket[i] == ball then
            remove(bucket, i)
            break
        end
    end
    if #bucket == 0 then self.buckets[ball.key] = nil end
end

function SpatialHash:near(x, y, reach)
    local buckets, found, count = self.buckets, {}, 0
    for column = cellOf(x - reach), cellOf(x + reach) do
        for row = cellOf(y - reach), cellOf(y + reach) do
            local bucket = buckets[keyOf(column, row)]
            if bucket then
                for i = 1, #bucket do found[count + i] = bucket[i] end
                count = count + #bucket
            end
        end
    end
    return found
end

local Ball = {}
Ball.__index = Ball

function Ball.new(id)
    return setmetatable({
        id = id,
        x = random(6000) / 10.0,
        y = random(6000) / 10.0,
        vx = (random(41) - 20) / 10.0,
        vy = (random(41) - 20) / 10.0,
        radius = 2.0 + random(4),
        key = false,
    }, Ball)
end

function Ball:move()
    self.x = self.x + self.vx
    self.y = self.y + self.vy
    if (self.x < 0.0 and self.vx < 0.0) or (self.x > ARENA and self.vx > 0.0) then self.vx = -self.vx end
    if (self.y < 0.0 and self.vy < 0.0) or (self.y > ARENA and self.vy > 0.0) then self.vy = -self.vy end
end

function Ball:bounceOff(other)
    local dx, dy = other.x - self.x, other.y - self.y
    local squared, reach = dx * dx + dy * dy, self.radius + other.radius
    if squared >= reach * reach or squared == 0.0 then return false end
    local closing = ((self.vx - other.vx) * dx + (self.vy - other.vy) * dy) / squared
    if closing <= 0.0 then return false end
    self.vx = self.vx - closing * dx
    self.vy = self.vy - closing * dy
    other.vx = other.vx + closing * dx
    other.vy = other.vy + closing * dy
    return true
end

local space = SpatialHash.new()
local balls = {}
for id = 0, 999 do balls[id + 1] = Ball.new(id) end
local hits = 0
for _ = 1, 100 do
    for i = 1, #balls do
        local ball = balls[i]
        ball:move()
        space:place(ball)
    end
    for i = 1, #balls do
        local ball = balls[i]
        local others = space:near(ball.x, ball.y, ball.radius + MAX_RADIUS)
        for j = 1, #others do
            local other = others[j]
            if other.id > ball.id and ball:bounceOff(other) then hits = hits + 1 end
        end
    end
end
local checksum = hits
for _, ball in ipairs(balls) do checksum = (checksum * 31 + floor(abs(ball.x + ball.y))) % 1000003 end
return checksum
