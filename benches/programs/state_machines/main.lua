local abs, floor, max, min = math.abs, math.floor, math.max, math.min

local DT = 0.03125
local GRAVITY = 30.0
local BUTTONS = { "none", "none", "left", "right", "right", "jump", "attack" }

local seed = 1
local function random(bound)
    seed = seed * 48271 % 2147483647
    return seed % bound
end

local function isSteering(hero) return hero.button == "left" or hero.button == "right" end
local function wantsJump(hero) return hero.button == "jump" and hero.stamina >= 10 end
local function wantsAttack(hero) return hero.button == "attack" and hero.stamina >= 15 end

local function fly(hero)
    hero.vy = hero.vy - GRAVITY * DT
    hero.y = max(hero.y + hero.vy * DT, 0.0)
end

local STATES = {
    idle = {
        enter = function(hero) hero.vx = 0.0 end,
        update = function(hero) hero.stamina = min(hero.stamina + 2, 100) end,
        transitions = {
            { to = "run", when = isSteering },
            { to = "jump", when = wantsJump },
            { to = "attack", when = wantsAttack },
        },
    },
    run = {
        update = function(hero)
            local push = hero.button == "left" and -20.0 or 20.0
            hero.vx = max(-6.0, min(hero.vx + push * DT, 6.0))
        end,
        transitions = {
            { to = "jump", when = wantsJump },
            { to = "idle", when = function(hero) return not isSteering(hero) end },
        },
    },
    jump = {
        enter = function(hero)
            hero.vy = 9.0
            hero.stamina = hero.stamina - 10
        end,
        update = fly,
        transitions = { { to = "fall", when = function(hero) return hero.vy <= 0.0 end } },
    },
    fall = {
        update = fly,
        exit = function(hero) hero.vy = 0.0 end,
        transitions = { { to = "idle", when = function(hero) return hero.y <= 0.0 end } },
    },
    attack = {
        enter = function(hero) hero.stamina = hero.stamina - 15 end,
        exit = function(hero) hero.score = hero.score + 1 + random(5) end,
        transitions = { { to = "idle", when = function(hero) return hero.machine.elapsed > 0.25 end } },
    },
}

local Machine = {}
Machine.__index = Machine

function Machine.new(owner, states, first)
    return setmetatable({ owner = owner, states = states, current = states[first], elapsed = 0.0, changes = 0 }, Machine)
end

function Machine:change(name)
    local old, new = self.current, self.states[name]
    if old.exit then old.exit(self.owner) end
    self.current = new
    self.elapsed = 0.0
    self.changes = self.changes + 1
    if new.enter then new.enter(self.owner) end
end

function Machine:update()
    local state, owner = self.current, self.owner
    self.elapsed = self.elapsed + DT
    if state.update then state.update(owner) end
    local transitions = state.transitions
    for i = 1, #transitions do
        local transition = transitions[i]
        if transition.when(owner) then return self:change(transition.to) end
    end
end

local heroes = {}
for i = 1, 200 do
    local hero = { x = 0.0, y = 0.0, vx = 0.0, vy = 0.0, stamina = 100, score = 0, button = "none" }
    hero.machine = Machine.new(hero, STATES, "idle")
    heroes[i] = hero
end
for _ = 1, 5000 do
    for i = 1, #heroes do
        local hero = heroes[i]
        if random(8) == 0 then hero.button = BUTTONS[random(7) + 1] end
        hero.machine:update()
        hero.x = hero.x + hero.vx * DT
    end
end
local checksum = 0
for _, hero in ipairs(heroes) do
    checksum = (checksum * 31 + floor(abs(hero.x)) + hero.score + hero.machine.changes) % 1000003
end
return checksum
