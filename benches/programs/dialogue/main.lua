local format, gsub = string.format, string.gsub

local seed = 1
local function random(bound)
    seed = seed * 48271 % 2147483647
    return seed % bound
end

local function adjust(story, name, amount) story[name] = story[name] + amount end

local NODES = {
    greet = { speaker = "Innkeeper", line = "Welcome back, {name}. That makes {visits} visits.", choices = {
        { label = "Show me your wares.", to = "shop" },
        { label = "Any work?", to = "offer", isOffered = function(story) return story.quest == "none" end },
        { label = "The rats are gone.", to = "reward", isOffered = function(story) return story.quest == "taken" end },
        { label = "Heard anything?", to = "rumour", isOffered = function(story) return story.trust >= 3 end },
        { label = "Goodbye." },
    } },
    shop = { speaker = "Innkeeper", line = "Ale is 4 coins, and you have {gold}.", choices = {
        {
            label = "One ale.",
            to = "drink",
            isOffered = function(story) return story.gold >= 4 end,
            apply = function(story) adjust(story, "gold", -4) end,
        },
        { label = "Too dear.", to = "greet" },
    } },
    drink = { speaker = "Narrator", line = "The ale is warm and the fire is low.", choices = {
        { label = "Praise it.", to = "shop", apply = function(story) adjust(story, "trust", 1) end },
        { label = "Leave it.", to = "greet" },
    } },
    offer = { speaker = "Innkeeper", line = "Rats in the cellar, {name}. Will you help?", choices = {
        { label = "I will.", apply = function(story) story.quest = "taken" end },
        { label = "Not for {gold} coins more.", to = "greet", apply = function(story) adjust(story, "trust", -1) end },
    } },
    reward = { speaker = "Innkeeper", line = "Bless you, {name}! Take this.", choices = {
        { label = "Thank you.", to = "greet", apply = function(story) adjust(story, "gold", 10); story.quest = "none" end },
    } },
    rumour = { speaker = "Stranger", line = "They say that {name} has {gold} coins and {trust} friends.", choices = {
        { label = "Who says so?", to = "greet", apply = function(story) adjust(story, "trust", -2) end },
        { label = "Walk away." },
    } },
}

local function fillIn(template, story) return (gsub(template, "{(%w+)}", story)) end

local function converse(story)
    adjust(story, "visits", 1)
    local transcript = {}
    local name = "greet"
    while name do
        local node = NODES[name]
        transcript[#transcript + 1] = node.speaker .. ": " .. fillIn(node.line, story)
        local offered = {}
        for _, choice in ipairs(node.choices) do
            if not choice.isOffered or choice.isOffered(story) then offered[#offered + 1] = choice end
        end
        for i = 1, #offered do transcript[#transcript + 1] = format("  %d. %s", i, fillIn(offered[i].label, story)) end
        local chosen = offered[random(#offered) + 1]
        if chosen.apply then chosen.apply(story) end
        name = chosen.to
    end
    return transcript
end

local names = { "Ada", "Borin", "Cassandra", "Dag" }
local checksum = 0
for game = 0, 399 do
    local story = { name = names[game % 4 + 1], gold = 20, trust = 0, visits = 0, quest = "none" }
    for _ = 1, 25 do
        for _, line in ipairs(converse(story)) do checksum = (checksum * 31 + #line) % 1000003 end
    end
end
return checksum
