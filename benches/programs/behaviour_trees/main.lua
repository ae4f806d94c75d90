local floor, sqrt = math.floor, math.sqrt

local SUCCESS, FAILURE, RUNNING = "success", "failure", "running"
local PLACES = {
    home = { x = 5.0, y = 5.0 },
    inn = { x = 20.0, y = 8.0 },
    forest = { x = 12.0, y = 30.0 },
    mill = { x = 2.0, y = 18.0 },
}

local seed = 1
local function random(bound)
    seed = seed * 48271 % 2147483647
    return seed % bound
end

local function tickChildren(self, agent)
    local children, goesOnAfter = self.children, self.goesOnAfter
    for i = 1, #children do
        local status = children[i]:tick(agent)
        if status ~= goesOnAfter then return status end
    end
    return goesOnAfter
end

local function Sequence(...) return { tick = tickChildren, children = { ... }, goesOnAfter = SUCCESS } end
local function Selector(...) return { tick = tickChildren, children = { ... }, goesOnAfter = FAILURE } end

local function tickCondition(self, agent) return self.test(agent) and SUCCESS or FAILURE end

local function Condition(test) return { tick = tickCondition, test = test } end

local function tickAction(self, agent)
    self.perform(agent)
    return SUCCESS
end

local function Action(perform) return { tick = tickAction, perform = perform } end

local function tickWait(self, agent)
    local waited = (agent.blackboard[self.key] or 0) + 1
    agent.blackboard[self.key] = waited % self.ticks
    return waited == self.ticks and SUCCESS or RUNNING
end

local function Wait(key, ticks) return { tick = tickWait, key = key, ticks = ticks } end

local function tickMoveTo(self, agent)
    local dx, dy = self.target.x - agent.x, self.target.y - agent.y
    local distance = sqrt(dx * dx + dy * dy)
    if distance <= agent.speed then return SUCCESS end
    agent.x = agent.x + dx / distance * agent.speed
    agent.y = agent.y + dy / distance * agent.speed
    return RUNNING
end

local function MoveTo(place) return { tick = tickMoveTo, target = PLACES[place] } end

local function eat(agent)
    agent.hunger = 0
    agent.coins = agent.coins - 2
end

local function sell(agent)
    agent.coins = agent.coins + agent.logs
    agent.logs = 0
end

local VILLAGER = Selector(
    Sequence(
        Condition(function(agent) return agent.fear > 0 end),
        MoveTo("home"),
        Action(function(agent) agent.fear = agent.fear - 1 end)
    ),
    Sequence(
        Condition(function(agent) return agent.hunger > 150 end),
        Condition(function(agent) return agent.coins >= 2 end),
        MoveTo("inn"),
        Wait("meal", 5),
        Action(eat)
    ),
    Sequence(
        Condition(function(agent) return agent.fatigue > 400 end),
        MoveTo("home"),
        Wait("sleep", 30),
        Action(function(agent) agent.fatigue = 0 end)
    ),
    Selector(
        Sequence(Condition(function(agent) return agent.logs >= 5 end), MoveTo("mill"), Action(sell)),
        Sequence(MoveTo("forest"), Wait("chop", 4), Action(function(agent) agent.logs = agent.logs + 1 end))
    )
)

local agents = {}
for i = 0, 99 do
    local speed = 1.0 + random(10) / 8.0
    agents[i + 1] =
        { x = 0.0, y = 0.0, speed = speed, hunger = i, fatigue = i * 4, fear = 0, logs = 0, coins = 0, blackboard = {} }
end
local finished = 0
for _ = 1, 3500 do
    for i = 1, #agents do
        local agent = agents[i]
        agent.hunger = agent.hunger + 1
        agent.fatigue = agent.fatigue + 1
        if random(500) == 0 then agent.fear = 10 end
        if VILLAGER:tick(agent) == SUCCESS then finished = finished + 1 end
    end
end
local checksum = finished
for _, agent in ipairs(agents) do checksum = (checksum * 31 + agent.coins + floor(agent.x + agent.y)) % 1000003 end
return checksum
