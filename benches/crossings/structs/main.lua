function run(passes, size)
    local restock_all, items = restock_all, items(size)
    for _ = 1, passes do items = restock_all(items) end
    return items[size].count
end
