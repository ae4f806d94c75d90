local function sumOfGcds(limit)
    local total = 0
    for i = 1, limit do
        for j = 1, limit do
            local a, b = i, j
            while b ~= 0 do a, b = b, a % b end
            total = total + a
        end
    end
    return total
end

local function pointsInRing(inner, outer)
    local low, high = inner * inner, outer * outer
    local count = 0
    for x = -outer, outer do
        for y = -outer, outer do
            local squared = x * x + y * y
            if squared >= low and squared <= high then count = count + 1 end
        end
    end
    return count
end

return sumOfGcds(660) + pointsInRing(360, 780)
