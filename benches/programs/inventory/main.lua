local min, remove, sort = math.min, table.remove, table.sort

local SLOTS = 20
local MAX_WEIGHT = 300.0
local ITEMS = {
    wood = { weight = 1.0, price = 2, stackSize = 20 },
    ore = { weight = 2.5, price = 5, stackSize = 10 },
    herb = { weight = 0.25, price = 3, stackSize = 30 },
    hide = { weight = 1.5, price = 4, stackSize = 10 },
    ingot = { weight = 2.0, price = 18, stackSize = 10 },
    potion = { weight = 0.5, price = 25, stackSize = 5 },
    sword = { weight = 6.0, price = 90, stackSize = 1 },
    armour = { weight = 12.0, price = 140, stackSize = 1 },
}
local LOOT = { "wood", "ore", "herb", "hide" }
local RECIPES = {
    { makes = "ingot", needs = { { id = "ore", count = 3 }, { id = "wood", count = 1 } } },
    { makes = "potion", needs = { { id = "herb", count = 5 } } },
    { makes = "sword", needs = { { id = "ingot", count = 2 }, { id = "wood", count = 2 } } },
    { makes = "armour", needs = { { id = "ingot", count = 3 }, { id = "hide", count = 4 } } },
}

local seed = 1
local function random(bound)
    seed = seed * 48271 % 2147483647
    return seed % bound
end

local function worth(stack) return ITEMS[stack.id].price * stack.count end

local Inventory = {}
Inventory.__index = Inventory

function Inventory.new() return setmetatable({ stacks = {}, gold = 0, serial = 0 }, Inventory) end

function Inventory:countOf(id)
    local stacks, sum = self.stacks, 0
    for i = 1, #stacks do
        local stack = stacks[i]
        if stack.id == id then sum = sum + stack.count end
    end
    return sum
end

function Inventory:weight()
    local stacks, sum = self.stacks, 0.0
    for i = 1, #stacks do
        local stack = stacks[i]
        sum = sum + ITEMS[stack.id].weight * stack.count
    end
    return sum
end

function Inventory:add(id, count)
    local stacks, limit = self.stacks, ITEMS[id].stackSize
    for i = 1, #stacks do
        local stack = stacks[i]
        if stack.id == id and stack.count < limit then
            local moved = min(count, limit - stack.count)
            stack.count = stack.count + moved
            count = count - moved
            if count == 0 then return 0 end
        end
    end
    while count > 0 and #stacks < SLOTS do
        local moved = min(count, limit)
        self.serial = self.serial + 1
        stacks[#stacks + 1] = { id = id, count = moved, serial = self.serial }
        count = count - moved
    end
    return count
end

function Inventory:take(id, count)
    local stacks = self.stacks
    for i = 1, #stacks do
        local stack = stacks[i]
        if stack.id == id then
            local moved = min(count, stack.count)
            stack.count = stack.count - moved
            count = count - moved
        end
    end
    for i = #stacks, 1, -1 do
        if stacks[i].count == 0 then remove(stacks, i) end
    end
end

function Inventory:craft(recipe)
    for _, need in ipairs(recipe.needs) do
        if self:countOf(need.id) < need.count then return false end
    end
    for _, need in ipairs(recipe.needs) do self:take(need.id, need.count) end
    return self:add(recipe.makes, 1) == 0
end

local function byWorth(a, b)
    if worth(a) == worth(b) then return a.serial < b.serial end
    return worth(a) > worth(b)
end

function Inventory:visitShop()
    sort(self.stacks, byWorth)
    while #self.stacks > 12 do self.gold = self.gold + worth(remove(self.stacks, 1)) end
end

local players = {}
for i = 1, 50 do players[i] = Inventory.new() end
local crafted = 0
for _ = 1, 1500 do
    for i = 1, #players do
        local player = players[i]
        local id = LOOT[random(4) + 1]
        local leftOver = player:add(id, 1 + random(6))
        if player:craft(RECIPES[random(4) + 1]) then crafted = crafted + 1 end
        if leftOver > 0 or player:weight() > MAX_WEIGHT then player:visitShop() end
    end
end
local checksum = crafted
for _, player in ipairs(players) do checksum = (checksum * 31 + player.gold + player:countOf("herb")) % 1000003 end
return checksum
