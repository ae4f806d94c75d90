function run(passes, size)
    local eye, facing, seen = vector.create(3, 4, 0), vector.create(1, 0, 0), 0
    for i = 0, passes - 1 do
        local offset = vector.create(i % 64, eye.y, 2) - eye
        if vector.magnitude(offset) < 40 and vector.dot(vector.normalize(offset), facing) > 0.5 then seen += 1 end
    end
    return seen
end
