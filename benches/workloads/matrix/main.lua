local function matrix(size, period)
    local rows = {}
    for i = 0, size - 1 do
        local row = {}
        for j = 0, size - 1 do row[j + 1] = ((i * 3 + j) % period) * 0.25 end
        rows[i + 1] = row
    end
    return rows
end

local function multiply(a, b, size)
    local rows = {}
    for i = 1, size do
        local left, row = a[i], {}
        for j = 1, size do
            local sum = 0.0
            for k = 1, size do sum = sum + left[k] * b[k][j] end
            row[j] = sum
        end
        rows[i] = row
    end
    return rows
end

local size = 160
local product = multiply(matrix(size, 7), matrix(size, 11), size)
local total = 0.0
for i = 1, size do
    local row = product[i]
    for j = 1, size do total = total + row[j] end
end
return math.floor(total * 16.0)
