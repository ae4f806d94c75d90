local function countPrimes(limit: number): number
    local isPrime = table.create(limit, true)
    local count = 0
    for n = 2, limit do
        if isPrime[n] then
            count += 1
            for multiple = n * n, limit, n do isPrime[multiple] = false end
        end
    end
    return count
end

local total = 0
for round = 0, 43 do total += countPrimes(50000 + round * 100) end
return total
