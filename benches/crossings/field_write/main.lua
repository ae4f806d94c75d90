function run(passes, size)
    local body = body()
    for _ = 1, passes do body.x = passes end
    return body.x
end
