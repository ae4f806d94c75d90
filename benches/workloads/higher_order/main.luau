-- Luau's library has none of these three.
local function map(list: { number }, transform)
    local result = table.create(#list)
    for i, item in list do result[i] = transform(item) end
    return result
end

local function filter(list: { number }, accept)
    local result = {}
    for _, item in list do
        if accept(item) then table.insert(result, item) end
    end
    return result
end

local function reduce(list: { number }, combine, result)
    for _, item in list do result = combine(result, item) end
    return result
end

local numbers = table.create(2000)
for i = 0, 1999 do numbers[i + 1] = i end
local total = 0
for round = 0, 419 do
    local scaled = map(numbers, function(n: number) return n * 3 + round end)
    local even = filter(scaled, function(n: number) return n % 2 == 0 end)
    total += reduce(even, function(sum: number, n: number) return sum + n % 97 end, 0)
end
return total
