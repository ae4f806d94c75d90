function run(passes, size)
    local echo, text = echo_text, text(size)
    for _ = 1, passes do text = echo(text) end
    return #text
end
