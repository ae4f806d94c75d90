//! Entities, views, resources and queries.

use bevy_ecs::prelude::*;
use bevy_math::{Quat, Vec3};
use bevy_reflect::Reflect;
use bevy_transform::components::{GlobalTransform, Transform};
use protos_bevy::ScriptWorld;

use crate::game::{Frozen, Game, Health, Score, Velocity};

#[test]
fn a_script_spawns_what_rust_can_query() {
    let mut game = Game::new();
    let script = r#"
        parent: World.spawn(Name("cart"))
        World.spawn(Transform { scale: vec3(2, 2, 2) }, Health { maxHp: 5 }, Velocity(vec3(1, 0, 0)), Frozen, ChildOf(parent))
        parent.get(World.type("Children")).value.size()"#;
    assert_eq!(game.eval(script), "1");
    let world = game.world();
    let mut query =
        world.query_filtered::<(&Transform, &Health, &Velocity, &ChildOf), (With<Frozen>, With<GlobalTransform>)>();
    let (transform, health, velocity, parent) = query.single(world).unwrap();
    assert_eq!((*transform, velocity.0), (Transform::from_scale(Vec3::splat(2.0)), Vec3::X));
    assert_eq!(*health, Health { hp: 0, max_hp: 5 });
    assert_eq!(world.get::<Name>(parent.0).unwrap().as_str(), "cart");

    assert_eq!(game.eval("cart: World.query(Name).first(); [cart.despawn(), cart.despawn()]"), "[true, false]");
    assert_eq!(game.eval("World.query(Health).size()"), "0");
}

#[test]
fn a_view_is_live_and_a_copy_is_not() {
    let mut game = Game::new();
    let script = "
        orc: World.spawn(Health { hp: 1 })
        (view, copy): [orc.get(Health), orc.copy(Health)]
        orc.insert(Health { hp: 2 }, Frozen)
        [view, copy, view == orc.get(Health), orc.get(Velocity), orc.remove(Frozen), orc.remove(Frozen), orc.has(Frozen)]";
    assert_eq!(game.eval(script), "[Health{hp: 2, maxHp: 0}, {hp: 1, maxHp: 0}, true, null, true, false, false]");
    assert_eq!(game.eval("World.spawn(Health(World.query(Health).first().get(Health))).get(Health).hp"), "2");
}

#[test]
fn rotations_are_the_librarys() {
    let mut game = Game::new();
    let entity = game.world().spawn(Transform::from_rotation(Quat::from_rotation_z(0.5))).id();
    game.eval("World.query(Transform).each((e, t) => { t.rotation = t.rotation * Vector.quat.fromAxisAngle(vec3(0, 0, 1), 1) })");
    assert!(game.world().get::<Transform>(entity).unwrap().rotation.abs_diff_eq(Quat::from_rotation_z(1.5), 1e-6));
}

#[test]
fn only_a_write_counts_as_a_change() {
    let mut game = Game::new();
    game.world().spawn((Transform::default(), Health::default()));
    let count = game
        .world()
        .register_system(|a: Query<(), Changed<Transform>>, b: Query<(), Changed<Health>>| [a.count(), b.count()]);
    let mut changes_after = |body: &str| {
        game.eval(&format!("World.query(Transform, Health).each((e, t, h) => {{ {body} }})"));
        game.world().run_system(count).unwrap()
    };
    assert_eq!(changes_after("null"), [1, 1]);
    assert_eq!(changes_after("[t.scale, h.hp]"), [0, 0]);
    assert_eq!(changes_after("h.hp = -1"), [0, 0]);
    assert_eq!(changes_after("t.scale = vec3(1, 2, 3)"), [1, 0]);
    assert_eq!(changes_after("h.hp = 1"), [0, 1]);
}

#[test]
fn sparse_and_summarised_components_are_marked_as_changed_too() {
    #[derive(Component, Reflect)]
    #[reflect(Component)]
    #[component(storage = "SparseSet")]
    struct Sparse(u8);

    #[derive(Component, Reflect)]
    #[reflect(Component)]
    #[component(summary_tick)]
    struct Summed(u8);

    let mut game = Game::new();
    let entity = game.app.register_type::<(Sparse, Summed)>().world_mut().spawn((Sparse(1), Summed(2))).id();
    game.frames(1);
    game.eval(r#"World.query(World.type("Sparse"), World.type("Summed")).each((e, a, b) => { b.value = a.value = a.value + b.value })"#);
    let world = game.app.world();
    let (now, found) = (world.read_change_tick(), world.entity(entity));
    let (sparse, summed) = (found.get_ref::<Sparse>().unwrap(), found.get_ref::<Summed>().unwrap());
    assert_eq!([(sparse.0, sparse.last_changed()), (summed.0, summed.last_changed())], [(3, now); 2]);
    let table = &world.storages().tables[found.location().table_id];
    assert_eq!(table.get_summary_tick(world.component_id::<Summed>().unwrap()).unwrap().get(), now);
}

#[test]
fn resources_are_viewed_replaced_and_removed() {
    let mut game = Game::new();
    game.eval("World.resource(Score).points = 3");
    assert_eq!(game.world().resource::<Score>().points, 3);
    game.eval("World.insertResource(Score { points: 4 })");
    assert_eq!(game.world().resource::<Score>().points, 4);
    let removal = "[World.removeResource(Score), World.removeResource(Score), World.resource(Score)]";
    assert_eq!(game.eval(removal), "[true, false, null]");
    game.eval("World.insertResource(Score { points: 5 })");
    assert_eq!(game.world().resource::<Score>().points, 5);
    game.frames(2);
    assert_eq!(game.eval(r#"World.resource(World.type("Time<Virtual>")).elapsed"#), "0.5");

    #[derive(Resource, Reflect)]
    #[reflect(Resource)]
    struct Level(u8);
    game.app.register_type::<Level>();
    game.eval(r#"World.insertResource(World.type("Level")(7))"#);
    assert_eq!(game.world().resource::<Level>().0, 7);
}

#[test]
fn queries_filter_and_fetch() {
    let mut game = Game::new();
    game.eval(
        "World.spawn(Health { hp: 1 })
         World.spawn(Health { hp: 2 }, Frozen)
         World.spawn(Health { hp: 4 }, Velocity(vec3(8, 0, 0)), Transform)",
    );
    for (query, term, sum) in [
        ("query(Health)", "a.hp", "7"),
        ("query(Health).with(Frozen)", "a.hp", "2"),
        ("query(Health).without(Frozen).without(Velocity)", "a.hp", "1"),
        ("query(Health, Velocity)", "a.hp + b.value.x", "12.0"),
        ("query(Velocity, Health, Transform)", "b.hp + c.scale.x", "5.0"),
    ] {
        assert_eq!(game.eval(&format!("n: 0; World.{query}.each((e, a, b, c) => {{ n = n + {term} }}); n")), sum);
    }
    assert_eq!(game.eval("World.query(Name).first()"), "null");
}

#[test]
fn a_query_may_change_the_world_as_it_goes() {
    let mut game = Game::new();
    let script = "
        for(i, 0, 5) { World.spawn(Health) }
        visits: 0
        for(entity in World.query(Health)) {
            visits = visits + 1
            for(other in World.query(Health)) { other.despawn() }
            World.spawn(Health)
        }
        [visits, World.query(Health).size()]";
    assert_eq!(game.eval(script), "[1, 1]");
}

#[test]
fn misuse_is_explained_and_changes_nothing() {
    mod other {
        #[derive(bevy_reflect::Reflect)]
        pub struct Sunrise;
    }
    let mut game = Game::new();
    game.app.register_type::<other::Sunrise>();
    game.refuses(&[
        (r#"World.type("Helth")"#, "did you mean `Health`?"),
        (r#"World.type("Dragon")"#, "call `app.register_type`"),
        (r#"World.type("Sunrise")"#, "`plugin::game::Sunrise` or `plugin::world::"),
        ("World.spawn(Frozen, Score { points: 1 })", "`Score` is a resource, not a component"),
        ("World.spawn(Frozen, Alarm { level: 1 })", "lacks `#[reflect(Component)]`"),
        ("World.spawn(Frozen, { hp: 1 })", "expected a value of a type"),
        ("World.spawn(Frozen, 3)", "expected a value of a type"),
        ("World.spawn(Frozen, Velocity)", "`Velocity` has no default: write `Velocity(value)`"),
        ("World.spawn(Frozen, Velocity { value: 1 })", "`Velocity` has no named fields"),
        ("World.spawn(Frozen, Health { hq: 1 })", "no field `hq`: there are `hp`, `maxHp`"),
        (r#"Script("../secret.protos")"#, "outside the assets"),
        (r##"Script("a#b://c")"##, "source"),
        ("World.resource(Health)", "`Health` is a component, not a resource"),
        ("World.query().size()", "at least one type"),
        ("World.spawn().get(3)", "expected a `Type`"),
        ("World.spawn(Health).get(Health).hq", "hq"),
        ("World.spawn(Health).get(Health).hp = -1", "cannot assign `hp`"),
        ("World.spawn(Transform).get(Transform).scale = 1", "cannot assign `scale`: expected a Vec3"),
        ("e: World.spawn(Health); h: e.get(Health); e.despawn(); World.spawn(Health); h.hp", "has been despawned"),
        ("e: World.spawn(Transform); t: e.get(Transform); e.remove(Transform); t.scale = vec3(0, 0, 0)", "removed"),
        ("e: World.spawn(); e.despawn(); e.insert(Frozen)", "has been despawned"),
        ("e: World.spawn(ChildOf(World.spawn())); e.get(ChildOf).value = e", "insert a new one"),
        (r#"World.query(World.type("Children")).each((e, all) => { all.value = [] })"#, "cannot be changed in place"),
    ]);
    assert_eq!(game.eval("World.query(Frozen).size()"), "0");
}

#[test]
fn a_view_is_refused_by_another_world() {
    let mut game = Game::new();
    let outcome = game.world().with_engine(|engine| {
        let view = engine.eval(r#"W: import("bevy:world"); T: W.type("Health"); W.spawn(T).get(T)"#)?;
        engine.lend(&mut World::new(), |engine| engine.get::<u32>(&view, "hp"))
    });
    assert!(outcome.unwrap_err().message().contains("another world"));
}
