local wrap, yield = coroutine.wrap, coroutine.yield
local wakes = 0
local tasks = {}
for i = 1, 10000 do
    tasks[i] = wrap(function()
        while true do
            wakes = wakes + 1
            yield()
        end
    end)
end

function frame()
    for i = 1, #tasks do tasks[i](0.016) end
    return wakes
end
