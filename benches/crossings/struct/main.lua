function run(passes, size)
    local restock, item = restock, items(1)[1]
    for _ = 1, passes do item = restock(item) end
    return item.count
end
