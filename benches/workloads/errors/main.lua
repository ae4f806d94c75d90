local error, pcall = error, pcall

local function validate(amount)
    if amount % 10 == 0 then error({ code = amount % 7 }) end
    return amount % 100
end

local function withFee(amount) return validate(amount) + 1 end

local total = 0
for amount = 0, 599999 do
    local succeeded, result = pcall(withFee, amount)
    total = total + (succeeded and result or result.code)
end
return total
