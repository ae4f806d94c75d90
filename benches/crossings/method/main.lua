function run(passes, size)
    local body = body()
    for _ = 1, passes do body:advance(2) end
    return body.x
end
