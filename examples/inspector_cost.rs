//! Measures the time that the closed inspector, and the egui that it needs, add to a frame. Run it with `--release`.
//!
//! Three apps are updated in turn. None of them renders, so their frames are far shorter than a game's.

use std::time::{Duration, Instant};

use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::settings::WgpuSettings;
use bevy::time::TimeUpdateStrategy;
use bevy::winit::WinitPlugin;
use bevy_egui::{EguiPlugin, EguiPrimaryContextPass};
use bevy_torsa::prelude::*;
use bevy_torsa_inspector::{PhysicsInspector, PhysicsInspectorPlugin};

const FRAMES: usize = 2000;
/// The duration of a frame at 60 Hz, in ms.
const FRAME: f64 = 1000.0 / 60.0;

fn add_egui(app: &mut App) {
    app.add_plugins(EguiPlugin::default()).init_schedule(EguiPrimaryContextPass);
}

fn add_closed_inspector(app: &mut App) {
    app.add_plugins(PhysicsInspectorPlugin::default()).world_mut().resource_mut::<PhysicsInspector>().open = false;
}

fn game(add_tools: fn(&mut App)) -> App {
    let mut app = App::new();
    let renderer = RenderPlugin { render_creation: WgpuSettings { backends: None, ..default() }.into(), ..default() };
    app.add_plugins((
        DefaultPlugins.set(renderer).disable::<WinitPlugin>().disable::<LogPlugin>(),
        Physics3dPlugin::default(),
    ));
    add_tools(&mut app);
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
    let tools: [fn(&mut App); 3] = [|_| {}, add_egui, add_closed_inspector];
    let mut games = tools.map(|add_tools| (game(add_tools), Vec::<Duration>::new()));
    for _ in 0..FRAMES {
        for (app, times) in &mut games {
            let start = Instant::now();
            app.update();
            times.push(start.elapsed());
        }
    }
    let [plain, with_egui, with_both] =
        games.map(|(_, mut times)| times.select_nth_unstable(FRAMES / 2).1.as_secs_f64() * 1e3);
    println!("The median frame takes {plain:.3} ms.");
    for (name, added) in [("egui", with_egui - plain), ("The closed inspector", with_both - with_egui)] {
        let [here, at_60_hz] = [plain, FRAME].map(|frame| 100.0 * added / frame);
        println!("{name} adds {added:.3} ms: {here:.1}% of this frame, and {at_60_hz:.2}% of one at 60 Hz.");
    }
}
