function run(passes, size)
    local position, velocity = vector.create(0, 0, 0), vector.create(1, 2, 3)
    local pull = vector.create(0.5, -1, 0.25)
    for _ = 1, passes do
        velocity = velocity * 0.5 + pull
        position = position + velocity * 0.25
    end
    return math.floor(position.x - position.y)
end
