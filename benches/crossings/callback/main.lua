function run(passes, size)
    local sum_of, total = sum_of, 0
    local function double(n) return n + n end
    for _ = 1, passes do total = total + sum_of(double, size) end
    return total
end
