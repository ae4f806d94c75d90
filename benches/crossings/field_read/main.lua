function run(passes, size)
    local body, total = body(), 0
    for _ = 1, passes do total = total + body.x end
    return total
end
