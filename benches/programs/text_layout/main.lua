local concat, floor, remove = table.concat, math.floor, table.remove
local find, format, gmatch, lower, sub = string.find, string.format, string.gmatch, string.lower, string.sub

local BOX_WIDTH = 220
local SPACE_WIDTH = 4
local SCROLLBACK = 40
local PLAYERS = { "Ada", "Borin", "Cassandra", "Dag" }
local PREFIXES = { "", "", "", "  ", "/shout ", "/me " }
local WORDS = {}
for word in gmatch("the a dragon is near Mill bridge we will need more healing potions Darn it who took my loot heck wait", "%S+") do
    WORDS[#WORDS + 1] = word
end
local BANNED = { darn = true, heck = true }
local GLYPH_WIDTHS = { i = 3, l = 3, t = 4, r = 5, m = 10, w = 10, M = 11, W = 11, ["*"] = 5, [":"] = 3, ["!"] = 3 }

local seed = 1
local function random(bound)
    seed = seed * 48271 % 2147483647
    return seed % bound
end

local function compose()
    local prefix = PREFIXES[random(6) + 1]
    local words = {}
    for i = 1, 3 + random(18) do words[i] = WORDS[random(#WORDS) + 1] end
    return prefix .. concat(words, " ")
end

local function render(player, typed)
    local message = typed:match("^%s*(.*%S)") or ""
    if sub(message, 1, 7) == "/shout " then return player .. ": " .. sub(message, 8):upper() .. "!" end
    if sub(message, 1, 4) == "/me " then return "* " .. player .. sub(message, 4) end
    return player .. ": " .. message
end

local function censor(word) return BANNED[lower(word)] and ("*"):rep(#word) or word end

local function measure(word)
    local width = 0
    for i = 1, #word do width = width + (GLYPH_WIDTHS[sub(word, i, i)] or 7) end
    return width
end

local function wrap(text)
    local lines, line, used = {}, {}, 0
    for typed in gmatch(text, "%S+") do
        local word = censor(typed)
        local width = measure(word)
        if used + width > BOX_WIDTH and #line > 0 then
            lines[#lines + 1] = concat(line, " ")
            line, used = {}, 0
        end
        line[#line + 1] = word
        used = used + width + SPACE_WIDTH
    end
    lines[#lines + 1] = concat(line, " ")
    return lines
end

local window = {}
local checksum = 0
for second = 0, 11999 do
    local stamp = format("[%02d:%02d] ", floor(second / 60) % 60, second % 60)
    local player = PLAYERS[random(4) + 1]
    for _, line in ipairs(wrap(render(player, compose()))) do
        window[#window + 1] = stamp .. line
        if #window > SCROLLBACK then remove(window, 1) end
    end
    if second % 10 == 0 then
        local mentions = 0
        for i = 1, #window do
            if find(window[i], "dragon", 1, true) then mentions = mentions + 1 end
        end
        checksum = (checksum * 31 + #concat(window, "\n") + mentions) % 1000003
    end
end
return checksum
