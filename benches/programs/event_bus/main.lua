local KINDS = { "rat", "wolf", "bandit", "troll" }

local seed = 1
local function random(bound)
    seed = seed * 48271 % 2147483647
    return seed % bound
end

local Bus = {}
Bus.__index = Bus

function Bus.new() return setmetatable({ topics = {}, queue = {} }, Bus) end

local function without(handlers, unwanted)
    local copy = {}
    for i = 1, #handlers do
        if handlers[i] ~= unwanted then copy[#copy + 1] = handlers[i] end
    end
    return copy
end

-- A topic's list is replaced and never changed, so a handler may subscribe and unsubscribe during a flush.
function Bus:subscribe(topic, handler)
    local topics = self.topics
    local handlers = without(topics[topic] or {}, nil)
    handlers[#handlers + 1] = handler
    topics[topic] = handlers
    return function() topics[topic] = without(topics[topic], handler) end
end

function Bus:publish(topic, payload)
    local queue = self.queue
    queue[#queue + 1] = { topic = topic, payload = payload }
end

function Bus:flush()
    while #self.queue > 0 do
        local events = self.queue
        self.queue = {}
        for i = 1, #events do
            local event = events[i]
            local handlers = self.topics[event.topic]
            for j = 1, #handlers do handlers[j](event.payload) end
        end
    end
end

local function startQuest(bus)
    local kind = KINDS[random(4) + 1]
    local wanted = 2 + random(5)
    local kills = 0
    local unsubscribe
    unsubscribe = bus:subscribe("died", function(death)
        if death.monster.kind == kind then kills = kills + 1 end
        if kills == wanted then
            unsubscribe()
            bus:publish("questDone", { reward = wanted * 10 })
        end
    end)
end

local bus = Bus.new()
local player = { gold = 0, experience = 0, level = 1 }
local damageByKind = {}
local monsters = {}
for i = 0, 39 do monsters[i + 1] = { kind = KINDS[i % 4 + 1], hp = 30, maxHp = 30 + i } end

bus:subscribe("hit", function(hit)
    local monster = hit.monster
    monster.hp = monster.hp - hit.damage
    if monster.hp <= 0 then
        monster.hp = monster.maxHp
        bus:publish("died", { monster = monster, wasCritical = hit.isCritical })
    end
end)
bus:subscribe("hit", function(hit)
    damageByKind[hit.monster.kind] = (damageByKind[hit.monster.kind] or 0) + hit.damage
end)
bus:subscribe("died", function(death)
    if death.wasCritical or random(3) == 0 then bus:publish("looted", { gold = 1 + random(9) }) end
end)
bus:subscribe("died", function(death)
    player.experience = player.experience + death.monster.maxHp
    if player.experience >= player.level * 100 then
        player.experience = 0
        bus:publish("levelled", { level = player.level + 1 })
    end
end)
bus:subscribe("looted", function(loot) player.gold = player.gold + loot.gold end)
bus:subscribe("levelled", function(change) player.level = change.level end)
bus:subscribe("questDone", function(quest) bus:publish("looted", { gold = quest.reward }) end)
bus:subscribe("questDone", function() startQuest(bus) end)
for _ = 1, 6 do startQuest(bus) end

for _ = 1, 8000 do
    for _ = 1, 20 do
        local isCritical = random(10) == 0
        local damage = isCritical and 25 or 4 + random(8)
        bus:publish("hit", { monster = monsters[random(40) + 1], damage = damage, isCritical = isCritical })
    end
    bus:flush()
end
local checksum = player.gold + player.level
for _, kind in ipairs(KINDS) do checksum = (checksum * 31 + damageByKind[kind]) % 1000003 end
return checksum
