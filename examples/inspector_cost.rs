//! Measures what the closed inspector, with the egui that it brings, adds to a frame. Run it with `--release`.
//!
//! Two apps take turns. Neither draws, so their frames are far shorter than a game's.

use std::time::{Duration, Instant};

use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::settings::WgpuSettings;
use bevy::time::TimeUpdateStrategy;
use bevy::winit::WinitPlugin;
use bevy_torsa::prelude::*;
use bevy_torsa_inspector::{PhysicsInspector, PhysicsInspectorPlugin};

const FRAMES: usize = 2000;
/// ms, at 60 Hz.
const FRAME: f64 = 1000.0 / 60.0;

fn game(has_inspector: bool) -> App {
    let mut app = App::new();
    let renderer = RenderPlugin { render_creation: WgpuSettings { backends: None, ..default() }.into(), ..default() };
    app.add_plugins((
        DefaultPlugins.set(renderer).disable::<WinitPlugin>().disable::<LogPlugin>(),
        Physics3dPlugin::default(),
    ));
    if has_inspector {
        app.add_plugins(PhysicsInspectorPlugin::default()).world_mut().resource_mut::<PhysicsInspector>().open = false;
    }
    app.insert_resource(TimeUpdateStrategy::FixedTimesteps(1)).finish();
    app.cleanup();
    app.world_mut().spawn(Camera3d::default());
    app.world_mut().spawn(Collider3d::half_space(Vec3::Y));
    for place in (0..1000).map(|i| ivec3(i % 20 * 2, i / 20 % 5, i / 100 * 2).as_vec3() + Vec3::Y * 0.5) {
        app.world_mut().spawn((
            RigidBody3d::Dynamic,
            Collider3d::default(),
            NeverSleeps,
            Transform::from_translation(place),
        ));
    }
    app
}

fn main() {
    let mut games = [false, true].map(|has_inspector| (game(has_inspector), Vec::<Duration>::new()));
    for _ in 0..FRAMES {
        for (app, times) in &mut games {
            let start = Instant::now();
            app.update();
            times.push(start.elapsed());
        }
    }
    let [without, with] = games.map(|(_, mut times)| times.select_nth_unstable(FRAMES / 2).1.as_secs_f64() * 1e3);
    let added = with - without;
    println!("The median frame takes {without:.3} ms without the inspector, and {with:.3} ms with it closed.");
    println!(
        "That adds {:.1}% to this frame, and {:.2}% to one at 60 Hz.",
        100.0 * added / without,
        100.0 * added / FRAME
    );
}
