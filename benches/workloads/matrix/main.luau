type Matrix = { { number } }

local function matrix(size: number, period: number): Matrix
    local rows = table.create(size)
    for i = 0, size - 1 do
        local row = table.create(size)
        for j = 0, size - 1 do row[j + 1] = ((i * 3 + j) % period) * 0.25 end
        rows[i + 1] = row
    end
    return rows
end

local function multiply(a: Matrix, b: Matrix, size: number): Matrix
    local rows = table.create(size)
    for i, left in a do
        local row = table.create(size)
        for j = 1, size do
            local sum = 0
            for k, cell in left do sum += cell * b[k][j] end
            row[j] = sum
        end
        rows[i] = row
    end
    return rows
end

local size = 160
local total = 0
for _, row in multiply(matrix(size, 7), matrix(size, 11), size) do
    for _, cell in row do total += cell end
end
return math.floor(total * 16)
