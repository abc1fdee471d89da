//! A Bevy app with the plugin, on one thread, that takes one fixed step in each update.

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_torsa::PhysicsPlugin;
use serde_json::Value;
use torsa_scene::Scene;

pub fn app<D: bevy_torsa::Space>(scene: Option<&Value>) -> Result<App> {
    let mut app = App::new();
    let pool = TaskPoolPlugin { task_pool_options: TaskPoolOptions::with_num_threads(1) };
    app.add_plugins((MinimalPlugins.set(pool), TransformPlugin, PhysicsPlugin::<D>::default()));
    app.insert_resource(TimeUpdateStrategy::FixedTimesteps(1)).update();
    if let Some(scene) = scene {
        Scene::parse(scene.to_string().as_bytes())?.spawn(app.world_mut());
    }
    app.update();
    Ok(app)
}
