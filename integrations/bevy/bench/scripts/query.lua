local Transform = world.get_type_by_name("Transform")
function on_update(dt)
    for _, found in ipairs(world.query():component(Transform):build()) do
        local at = found:components()[1].translation
        at.x = at.x + dt
    end
end
