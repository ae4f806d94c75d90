-- Array slots are smaller and faster than named fields.
local function build(depth)
    if depth == 0 then return { false, false } end
    return { build(depth - 1), build(depth - 1) }
end

local function count(tree)
    if not tree[1] then return 1 end
    return 1 + count(tree[1]) + count(tree[2])
end

local kept = build(14)
local total = 0
for depth = 4, 12, 4 do
    for _ = 1, 2 ^ (16 - depth) do total = total + count(build(depth)) end
end
return total + count(kept)
