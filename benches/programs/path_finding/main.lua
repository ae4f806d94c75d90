local abs, floor = math.abs, math.floor

local SIZE = 64
local WALL = 0
local TERRAIN = { 1, 1, 1, 1, 1, 2, 2, 5, WALL, WALL }
local STEPS = { { x = 1, y = 0 }, { x = 0, y = 1 }, { x = -1, y = 0 }, { x = 0, y = -1 } }

local seed = 1
local function random(bound)
    seed = seed * 48271 % 2147483647
    return seed % bound
end

local Heap = {}
Heap.__index = Heap

function Heap.new() return setmetatable({ entries = {} }, Heap) end

function Heap:isEmpty() return self.entries[1] == nil end

function Heap:push(item, priority)
    local entries = self.entries
    local index = #entries + 1
    entries[index] = { item = item, priority = priority }
    while index > 1 do
        local above = floor(index / 2)
        if entries[above].priority <= priority then return end
        entries[index], entries[above] = entries[above], entries[index]
        index = above
    end
end

function Heap:pop()
    local entries = self.entries
    local top, count = entries[1].item, #entries - 1
    entries[1] = entries[count + 1]
    entries[count + 1] = nil
    local index = 1
    while index * 2 <= count do
        local child = index * 2
        if child < count and entries[child + 1].priority < entries[child].priority then child = child + 1 end
        if entries[index].priority <= entries[child].priority then break end
        entries[index], entries[child] = entries[child], entries[index]
        index = child
    end
    return top
end

local tiles = {}
for y = 0, SIZE - 1 do
    for x = 0, SIZE - 1 do
        tiles[#tiles + 1] = { id = y * SIZE + x, x = x, y = y, cost = TERRAIN[random(10) + 1] }
    end
end

local function neighbours(tile)
    local found = {}
    for i = 1, #STEPS do
        local step = STEPS[i]
        local x, y = tile.x + step.x, tile.y + step.y
        if x >= 0 and x < SIZE and y >= 0 and y < SIZE then
            local other = tiles[y * SIZE + x + 1]
            if other.cost ~= WALL then found[#found + 1] = other end
        end
    end
    return found
end

local function estimate(a, b) return abs(a.x - b.x) + abs(a.y - b.y) end

local function retrace(cameFrom, tile)
    local path = {}
    while tile do
        path[#path + 1] = tile
        tile = cameFrom[tile.id]
    end
    local count = #path
    for i = 1, floor(count / 2) do path[i], path[count + 1 - i] = path[count + 1 - i], path[i] end
    return path
end

local function findPath(start, goal)
    local frontier = Heap.new()
    frontier:push(start, 0)
    local cameFrom, costs = {}, { [start.id] = 0 }
    while not frontier:isEmpty() do
        local current = frontier:pop()
        if current == goal then return retrace(cameFrom, goal) end
        local around = neighbours(current)
        for i = 1, #around do
            local next = around[i]
            local cost, known = costs[current.id] + next.cost, costs[next.id]
            if not known or cost < known then
                costs[next.id] = cost
                cameFrom[next.id] = current
                frontier:push(next, cost + estimate(next, goal))
            end
        end
    end
    return nil
end

local open = {}
for _, tile in ipairs(tiles) do
    if tile.cost ~= WALL then open[#open + 1] = tile end
end
local checksum = 0
for _ = 1, 100 do
    local start = open[random(#open) + 1]
    local path = findPath(start, open[random(#open) + 1])
    if path then
        for _, tile in ipairs(path) do checksum = (checksum * 31 + tile.id) % 1000003 end
    end
end
return checksum
