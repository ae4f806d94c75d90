//! Times whole frames of an app in which 10,000 entities move, and checks that they have. `bench/` uses it too.

use std::time::{Duration, Instant};

use bevy_app::{App, TaskPoolPlugin, Update};
use bevy_asset::AssetPlugin;
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_time::{Time, TimePlugin, TimeUpdateStrategy};
use bevy_transform::components::Transform;

pub const ENTITIES: usize = 10_000;
/// A power of two, so that the sums are exact.
const DT: f32 = 1.0 / 64.0;
const WARMING: Duration = Duration::from_secs(1);
const TIMING: Duration = Duration::from_secs(2);
const FRAMES: std::ops::Range<usize> = 15..20_000;

pub fn app() -> App {
    let mut app = App::new();
    let assets = AssetPlugin { watch_for_changes_override: Some(false), ..AssetPlugin::default() };
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, assets))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f32(DT)))
        .register_type::<Transform>();
    app
}

/// Each entity gets a `Transform`, and these.
pub fn populate(app: &mut App, components: impl Bundle + Clone) {
    (0..ENTITIES).for_each(|_| _ = app.world_mut().spawn((Transform::default(), components.clone())));
}

/// The least and the median time of a frame.
#[derive(Clone, Copy)]
pub struct Frame(Duration, Duration);

/// An app with nothing to do, and one that has a plain system.
pub struct Baselines {
    empty: Frame,
    rust: Frame,
}

impl Baselines {
    pub fn measure() -> Baselines {
        fn walk(mut transforms: Query<&mut Transform>, time: Res<Time>) {
            let step = Vec3::X * time.delta_secs();
            transforms.iter_mut().for_each(|mut transform| transform.translation += step);
        }

        let mut rust = app();
        populate(rust.add_systems(Update, walk), ());
        let baselines = Baselines { empty: time(&mut app(), TIMING), rust: time_moving(rust, transforms) };
        println!("{:<44}{:>12}{:>12}{:>14}{:>12}{:>12}", "", "best, µs", "median", "ns an entity", "to Rust", "net");
        println!("{:<44}{:>12.1}{:>12.1}", "An empty frame", micros(baselines.empty.0), micros(baselines.empty.1));
        baselines.show("A Rust system", baselines.rust);
        baselines
    }

    /// The last three columns are of the best frames: less the empty one; as they are; and less the empty one again.
    pub fn show(&self, name: &str, Frame(best, median): Frame) {
        let net = |frame: Duration| micros(frame.saturating_sub(self.empty.0));
        let (each, ratio) = (1000.0 * net(best) / ENTITIES as f64, best.div_duration_f64(self.rust.0));
        let (net_ratio, best, median) = (net(best) / net(self.rust.0), micros(best), micros(median));
        println!("{name:<44}{best:>12.1}{median:>12.1}{each:>14.1}{ratio:>12.1}{net_ratio:>12.1}");
    }
}

fn micros(time: Duration) -> f64 {
    1e6 * time.as_secs_f64()
}

pub fn transforms(world: &mut World) -> Vec<f32> {
    world.query::<&Transform>().iter(world).map(|transform| transform.translation.x).collect()
}

/// `places` answers each entity's x, which must grow by one a second.
pub fn time_moving(mut app: App, places: fn(&mut World) -> Vec<f32>) -> Frame {
    app.finish();
    let began = Instant::now();
    while places(app.world_mut()).contains(&0.0) {
        assert!(began.elapsed() < Duration::from_secs(600), "some entities have never moved");
        app.update();
    }
    time(&mut app, WARMING);
    let (before, since) = (places(app.world_mut()), app.world().resource::<Time>().elapsed());
    let frame = time(&mut app, TIMING);
    let (after, passed) = (places(app.world_mut()), app.world().resource::<Time>().elapsed() - since);
    assert_eq!(after.len(), ENTITIES);
    after.iter().zip(before).for_each(|(after, before)| assert_eq!(f64::from(after - before), passed.as_secs_f64()));
    frame
}

fn time(app: &mut App, budget: Duration) -> Frame {
    let (began, mut frames) = (Instant::now(), Vec::new());
    while frames.len() < FRAMES.start || frames.len() < FRAMES.end && began.elapsed() < budget {
        let frame = Instant::now();
        app.update();
        frames.push(frame.elapsed());
    }
    frames.sort_unstable();
    Frame(frames[0], frames[frames.len() / 2])
}
