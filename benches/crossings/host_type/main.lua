function run(passes, size)
    local body = body()
    for _ = 1, passes do body.x = body.x + body:speed() end
    return body.x
end
