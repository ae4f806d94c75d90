function spawn(n) return { x = 0.0, y = 0.0, vx = n % 8 + 0.0, vy = 1.0 } end

function update(entity, dt)
    entity.x = entity.x + entity.vx * dt
    entity.y = entity.y + entity.vy * dt
end

function distance(entity) return math.floor(entity.x + entity.y) end
