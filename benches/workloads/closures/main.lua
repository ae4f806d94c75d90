local function counter(step)
    local count = 0
    return function()
        count = count + step
        return count
    end
end

local function adder(amount)
    return function(x) return x + amount end
end

local function compose(first, second)
    return function(x) return second(first(x)) end
end

local total = 0
for i = 0, 79999 do
    local advance = counter(i % 7)
    local shift = compose(adder(i % 100), adder(3))
    for _ = 1, 5 do total = total + shift(advance()) end
end
return total
