-- Lua's library has none of these three.
local function map(list, transform)
    local result = {}
    for i = 1, #list do result[i] = transform(list[i]) end
    return result
end

local function filter(list, accept)
    local result, count = {}, 0
    for i = 1, #list do
        local item = list[i]
        if accept(item) then
            count = count + 1
            result[count] = item
        end
    end
    return result
end

local function reduce(list, combine, result)
    for i = 1, #list do result = combine(result, list[i]) end
    return result
end

local numbers = {}
for i = 0, 1999 do numbers[i + 1] = i end
local total = 0
for round = 0, 419 do
    local scaled = map(numbers, function(n) return n * 3 + round end)
    local even = filter(scaled, function(n) return n % 2 == 0 end)
    total = total + reduce(even, function(sum, n) return sum + n % 97 end, 0)
end
return total
