//! A Bevy app with the plugin, that takes one fixed step in each update.

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_torsa::PhysicsPlugin;
use serde_json::Value;
use torsa_scene::Scene;

/// A process keeps the threads of its first app.
pub fn app_with_threads(physics: impl Plugin, threads: usize) -> App {
    let mut options = TaskPoolOptions::with_num_threads(threads);
    (options.compute.min_threads, options.compute.max_threads) = (threads, threads);
    let mut app = App::new();
    app.add_plugins((MinimalPlugins.set(TaskPoolPlugin { task_pool_options: options }), TransformPlugin, physics));
    app.insert_resource(TimeUpdateStrategy::FixedTimesteps(1)).update();
    app
}

/// On one thread.
pub fn app<D: bevy_torsa::Space>(scene: Option<&Value>) -> Result<App> {
    let mut app = app_with_threads(PhysicsPlugin::<D>::default(), 1);
    if let Some(scene) = scene {
        Scene::parse(scene.to_string().as_bytes())?.spawn(app.world_mut());
    }
    app.update();
    Ok(app)
}
