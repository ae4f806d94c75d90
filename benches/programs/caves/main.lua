local floor, max, min, remove = math.floor, math.max, math.min, table.remove

local WIDTH, HEIGHT = 64, 48
local FLOOR, ROCK = 0, 1
local STEPS = { { 1, 0 }, { 0, 1 }, { -1, 0 }, { 0, -1 } }
local SPAWNS = { { tile = 2, weight = 60 }, { tile = 3, weight = 25 }, { tile = 4, weight = 12 }, { tile = 5, weight = 3 } }

local seed = 1
local function random(bound)
    seed = seed * 48271 % 2147483647
    return seed % bound
end

local function makeGrid(tileAt)
    local rows = {}
    for y = 1, HEIGHT do
        local row = {}
        for x = 1, WIDTH do row[x] = ROCK end
        rows[y] = row
    end
    for y = 2, HEIGHT - 1 do
        for x = 2, WIDTH - 1 do rows[y][x] = tileAt(x, y) end
    end
    return rows
end

local function smooth(grid)
    return makeGrid(function(x, y)
        local rocks = 0
        for dy = -1, 1 do
            for dx = -1, 1 do rocks = rocks + grid[y + dy][x + dx] end
        end
        return rocks >= 5 and ROCK or FLOOR
    end)
end

local function flood(grid, seen, start)
    local cave, pending = {}, { start }
    seen[start.y][start.x] = ROCK
    while #pending > 0 do
        local cell = remove(pending)
        cave[#cave + 1] = cell
        for i = 1, #STEPS do
            local step = STEPS[i]
            local x, y = cell.x + step[1], cell.y + step[2]
            if grid[y][x] == FLOOR and seen[y][x] == FLOOR then
                seen[y][x] = ROCK
                pending[#pending + 1] = { x = x, y = y }
            end
        end
    end
    return cave
end

local function findCaves(grid)
    local seen = makeGrid(function() return FLOOR end)
    local caves = {}
    for y = 1, HEIGHT do
        for x = 1, WIDTH do
            if grid[y][x] == FLOOR and seen[y][x] == FLOOR then caves[#caves + 1] = flood(grid, seen, { x = x, y = y }) end
        end
    end
    return caves
end

local function dig(grid, from, to)
    for x = min(from.x, to.x), max(from.x, to.x) do grid[from.y][x] = FLOOR end
    for y = min(from.y, to.y), max(from.y, to.y) do grid[y][to.x] = FLOOR end
end

local function pickSpawn()
    local roll = random(100)
    for _, spawn in ipairs(SPAWNS) do
        if roll < spawn.weight then return spawn.tile end
        roll = roll - spawn.weight
    end
end

local function generate()
    local grid = makeGrid(function() return random(100) < 48 and ROCK or FLOOR end)
    for _ = 1, 4 do grid = smooth(grid) end
    local previous
    for _, cave in ipairs(findCaves(grid)) do
        local door = cave[random(#cave) + 1]
        if previous then dig(grid, previous, door) end
        previous = door
        for _ = 1, floor(#cave / 20) do
            local cell = cave[random(#cave) + 1]
            grid[cell.y][cell.x] = pickSpawn()
        end
    end
    return grid
end

local checksum = 0
for _ = 1, 80 do
    for _, row in ipairs(generate()) do
        for x = 1, #row do checksum = (checksum * 31 + row[x]) % 1000003 end
    end
end
return checksum
