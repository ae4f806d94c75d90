local add = add
local calls = 0
for _ = 1, 1000000 do calls = add(calls, 1) end
return calls
