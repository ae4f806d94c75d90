local Transform = world.get_type_by_name("Transform")
function on_update(dt)
    local at = world.get_component(entity, Transform).translation
    at.x = at.x + dt
end
