local clamp, floor, max, min, sqrt = math.clamp, math.floor, math.max, math.min, math.sqrt
local setmetatable = setmetatable

local CELLS = 16
local CELL_SIZE = 16.0
local EDGE = 255.0
local SIGHT = 16.0

-- Inherited members are copied down, so that a lookup takes one step.
local function class(members, parent)
    for name, member in pairs(parent or {}) do
        if members[name] == nil then members[name] = member end
    end
    members.__index = members
    return members
end

local function distance(a, b)
    local dx, dy = b.x - a.x, b.y - a.y
    return sqrt(dx * dx + dy * dy) + 0.001
end

local function cellOf(coordinate) return floor(coordinate / CELL_SIZE) end

local Grid = class({})

function Grid.new()
    local cells = {}
    for i = 1, CELLS * CELLS do cells[i] = {} end
    return setmetatable({ cells = cells }, Grid)
end

function Grid:rebuild(units)
    local cells = self.cells
    for _, cell in cells do table.clear(cell) end
    for _, unit in units do
        if unit.hp > 0 then
            table.insert(cells[cellOf(unit.y) * CELLS + cellOf(unit.x) + 1], unit)
        end
    end
end

function Grid:nearestTarget(unit)
    local cells, x, y = self.cells, unit.x, unit.y
    local column, row = cellOf(x), cellOf(y)
    local nearest, best = false, SIGHT * SIGHT
    for r = max(row - 1, 0), min(row + 1, CELLS - 1) do
        for c = max(column - 1, 0), min(column + 1, CELLS - 1) do
            local cell = cells[r * CELLS + c + 1]
            for _, other in cell do
                local dx, dy = other.x - x, other.y - y
                local squared = dx * dx + dy * dy
                if squared < best and unit:wants(other) then best, nearest = squared, other end
            end
        end
    end
    return nearest
end

local Wandering, Chasing, Acting, Fleeing, Dead = {}, {}, {}, {}, {}

function Wandering.update(unit, world)
    unit.timer = unit.timer - 1
    if unit.timer <= 0 then
        unit.headingX = (world:random(201) - 100) / 100.0
        unit.headingY = (world:random(201) - 100) / 100.0
        unit.timer = 10 + world:random(20)
    end
    unit:move(unit.headingX, unit.headingY, 0.5)
    unit.target = world.grid:nearestTarget(unit)
    if unit.target then unit.state = Chasing end
end

function Chasing.update(unit)
    local target = unit.target
    local gap = distance(unit, target)
    if not unit:wants(target) or gap > SIGHT * 2.0 then
        unit.state = Wandering
    elseif gap <= unit.reach then
        unit.state = Acting
    else
        unit:move((target.x - unit.x) / gap, (target.y - unit.y) / gap, 1.0)
    end
end

function Acting.update(unit, world)
    local target = unit.target
    if not unit:wants(target) then
        unit.state = Wandering
    elseif distance(unit, target) > unit.reach then
        unit.state = Chasing
    elseif unit.cooldown == 0 then
        unit:act(target, world)
        unit.cooldown = unit.reload
    end
end

function Fleeing.update(unit)
    unit:move(unit.headingX, unit.headingY, 1.5)
    unit.timer = unit.timer - 1
    if unit.timer <= 0 then unit.state = Wandering end
end

function Dead.update(unit, world)
    unit.timer = unit.timer - 1
    if unit.timer <= 0 then unit:respawn(world) end
end

local Arrow = class({})

function Arrow.new(source, target)
    return setmetatable({ x = source.x, y = source.y, source = source, target = target, life = 10 }, Arrow)
end

function Arrow:fly(world)
    local target = self.target
    local gap = distance(self, target)
    if gap < 2.0 then
        world:emit("damage", self.source, target, 10)
        return false
    end
    self.x = self.x + (target.x - self.x) / gap * 2.0
    self.y = self.y + (target.y - self.y) / gap * 2.0
    self.life = self.life - 1
    return self.life > 0
end

local Unit = {}

function Unit.new(role, team)
    return setmetatable({
        team = team, x = 0.0, y = 0.0, headingX = 0.0, headingY = 0.0,
        hp = 0, timer = 0, cooldown = 0, state = Dead, target = false,
    }, role)
end

function Unit:respawn(world)
    self.x = world:random(2550) / 10.0
    self.y = world:random(2550) / 10.0
    self.hp = self.maxHp
    self.state = Wandering
end

function Unit:move(dx, dy, effort)
    local step = self.speed * effort
    self.x = clamp(self.x + dx * step, 0.0, EDGE)
    self.y = clamp(self.y + dy * step, 0.0, EDGE)
end

function Unit:wants(other) return other.team ~= self.team and other.hp > 0 end

function Unit:update(world)
    if self.cooldown > 0 then self.cooldown = self.cooldown - 1 end
    self.state.update(self, world)
end

local Soldier = class({ maxHp = 100, speed = 1.25, reach = 2.0, reload = 4 }, Unit)
function Soldier:act(target, world) world:emit("damage", self, target, 8 + world:random(8)) end

local Archer = class({ maxHp = 60, speed = 1.0, reach = 12.0, reload = 6 }, Unit)
function Archer:act(target, world) world.arrows[#world.arrows + 1] = Arrow.new(self, target) end

local Healer = class({ maxHp = 50, speed = 1.5, reach = 5.0, reload = 5 }, Unit)
function Healer:wants(other)
    return other.team == self.team and other ~= self and other.hp > 0 and other.hp < other.maxHp
end
function Healer:act(target, world) world:emit("heal", self, target, 6) end

local World = class({})

function World.new()
    return setmetatable({
        seed = 1, units = {}, arrows = {}, events = {}, grid = Grid.new(), listeners = {}, score = { 0, 0 },
    }, World)
end

function World:random(bound)
    self.seed = self.seed * 48271 % 2147483647
    return self.seed % bound
end

function World:on(kind, listener) self.listeners[kind] = listener end

function World:emit(kind, source, target, amount)
    local events = self.events
    events[#events + 1] = { kind = kind, source = source, target = target, amount = amount }
end

function World:tick()
    local units, arrows = self.units, self.arrows
    self.grid:rebuild(units)
    for _, unit in units do unit:update(self) end
    local kept = 0
    for i, arrow in arrows do
        arrows[i] = nil
        if arrow:fly(self) then
            kept = kept + 1
            arrows[kept] = arrow
        end
    end
    while #self.events > 0 do
        local events = self.events
        self.events = {}
        for _, event in events do
            self.listeners[event.kind](event, self)
        end
    end
end

local function onDamage(event, world)
    local source, target = event.source, event.target
    if target.hp <= 0 then return end
    target.hp = target.hp - event.amount
    if target.hp <= 0 then
        world:emit("death", source, target, target.maxHp)
    elseif target.hp * 4 < target.maxHp and target.state ~= Fleeing then
        local gap = distance(source, target)
        target.headingX = (target.x - source.x) / gap
        target.headingY = (target.y - source.y) / gap
        target.timer = 15
        target.state = Fleeing
    end
end

local function onHeal(event)
    local target = event.target
    if target.hp > 0 then target.hp = min(target.hp + event.amount, target.maxHp) end
end

local function onDeath(event, world)
    local target = event.target
    target.hp = 0
    target.timer = 30
    target.state = Dead
    local team = event.source.team
    world.score[team] = world.score[team] + event.amount
end

local world = World.new()
world:on("damage", onDamage)
world:on("heal", onHeal)
world:on("death", onDeath)
local roles = { Soldier, Soldier, Archer, Archer, Healer }
for i = 0, 299 do world.units[i + 1] = Unit.new(roles[i % 5 + 1], i % 2 + 1) end
for _ = 1, 250 do world:tick() end

local checksum = world.score[1] * 3 + world.score[2]
for _, unit in ipairs(world.units) do
    checksum = (checksum * 31 + floor(unit.x * 16.0 + unit.y) + unit.hp) % 1000003
end
return checksum
