function run(passes, size)
    local echo, floats = echo_floats, floats(size)
    for _ = 1, passes do floats = echo(floats) end
    return #floats
end
