local concat, format, gmatch, tonumber, tostring = table.concat, string.format, string.gmatch, tonumber, tostring

local KINDS = { "villager", "merchant", "guard", "wolf" }
local GOODS = { "bread", "arrow", "rope", "lantern", "gem" }

local seed = 1
local function random(bound)
    seed = seed * 48271 % 2147483647
    return seed % bound
end

local function newWorld()
    local world = { day = 0, flags = {}, actors = {} }
    for i = 0, 49 do world.flags["door" .. i] = false end
    for i = 0, 199 do
        local kind = KINDS[random(4) + 1]
        local actor = { name = kind .. i, x = random(4000) / 4.0, y = random(4000) / 4.0, hp = 100, bag = {} }
        for slot = 1, random(5) do actor.bag[slot] = { id = GOODS[random(5) + 1], count = 1 + random(20) } end
        world.actors[i + 1] = actor
    end
    return world
end

local function save(world)
    local lines = { "day " .. world.day }
    for name, isSet in pairs(world.flags) do lines[#lines + 1] = format("flag %s %s", name, tostring(isSet)) end
    for _, actor in ipairs(world.actors) do
        lines[#lines + 1] = format("actor %s %.2f %.2f %d", actor.name, actor.x, actor.y, actor.hp)
        for _, item in ipairs(actor.bag) do lines[#lines + 1] = format("item %s %d", item.id, item.count) end
    end
    return concat(lines, "\n")
end

local READERS = {
    day = function(world, rest) world.day = tonumber(rest) end,
    flag = function(world, rest)
        local name, value = rest:match("(%S+) (%S+)")
        world.flags[name] = value == "true"
    end,
    actor = function(world, rest)
        local name, x, y, hp = rest:match("(%S+) (%S+) (%S+) (%S+)")
        world.actors[#world.actors + 1] = { name = name, x = tonumber(x), y = tonumber(y), hp = tonumber(hp), bag = {} }
    end,
    item = function(world, rest)
        local id, count = rest:match("(%S+) (%S+)")
        local bag = world.actors[#world.actors].bag
        bag[#bag + 1] = { id = id, count = tonumber(count) }
    end,
}

local function load(text)
    local world = { day = 0, flags = {}, actors = {} }
    for kind, rest in gmatch(text, "(%S+) ([^\n]+)") do READERS[kind](world, rest) end
    return world
end

local function play(world)
    world.day = world.day + 1
    local door = "door" .. random(50)
    world.flags[door] = not world.flags[door]
    for _, actor in ipairs(world.actors) do
        actor.x = actor.x + random(9) / 4.0
        actor.hp = 1 + (actor.hp + random(7)) % 100
        if actor.bag[1] then actor.bag[1].count = 1 + random(20) end
    end
end

local world = newWorld()
local checksum = 0
for _ = 1, 100 do
    play(world)
    local text = save(world)
    world = load(text)
    checksum = (checksum * 31 + #text) % 1000003
end
checksum = checksum + world.day
for _, actor in ipairs(world.actors) do checksum = (checksum * 31 + actor.hp + #actor.bag) % 1000003 end
return checksum
