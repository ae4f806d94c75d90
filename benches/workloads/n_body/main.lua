local sqrt = math.sqrt

local function body(x, y, z, vx, vy, vz, mass)
    return { x = x, y = y, z = z, vx = vx, vy = vy, vz = vz, mass = mass }
end

local function advance(bodies, dt)
    local count = #bodies
    for i = 1, count do
        local a = bodies[i]
        local x, y, z, mass = a.x, a.y, a.z, a.mass
        local vx, vy, vz = a.vx, a.vy, a.vz
        for j = i + 1, count do
            local b = bodies[j]
            local dx, dy, dz = x - b.x, y - b.y, z - b.z
            local squared = dx * dx + dy * dy + dz * dz
            local scale = dt / (squared * sqrt(squared))
            local pull = b.mass * scale
            vx = vx - dx * pull
            vy = vy - dy * pull
            vz = vz - dz * pull
            local push = mass * scale
            b.vx = b.vx + dx * push
            b.vy = b.vy + dy * push
            b.vz = b.vz + dz * push
        end
        a.vx, a.vy, a.vz = vx, vy, vz
        a.x = x + dt * vx
        a.y = y + dt * vy
        a.z = z + dt * vz
    end
end

local bodies = {
    body(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 39.47),
    body(4.84, -1.16, -0.10, 0.606, 2.81, -0.02, 0.037),
    body(8.34, 4.12, -0.40, -1.01, 1.82, 0.008, 0.011),
    body(12.89, -15.11, -0.22, 1.08, 0.868, -0.01, 0.0017),
    body(15.37, -25.91, 0.179, 0.979, 0.594, -0.034, 0.002),
}
for _ = 1, 42000 do advance(bodies, 0.01) end
local sum = 0.0
for _, b in ipairs(bodies) do sum = sum + b.x + b.y + b.z end
return math.floor(sum * 1000000.0)
