local at
function on_script_loaded() at = world.get_component(entity, world.get_type_by_name("Transform")).translation end
function on_update(dt) at.x = at.x + dt end
