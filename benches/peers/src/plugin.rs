//! A physics plugin inside a headless Bevy app, one fixed step per update.

use crate::{Simulation, scene::Scene};
use bevy::{prelude::*, time::TimeUpdateStrategy};
use serde_json::Value;

pub struct Engine {
    pub install: fn(&mut App, &Scene),
    pub spawn: fn(&mut World, &Scene) -> Vec<Entity>,
    pub read: fn(&World, Entity) -> Value,
}

pub struct Hosted {
    pub app: App,
    engine: Engine,
    bodies: Vec<Entity>,
}

pub fn host(engine: Engine, scene: &Scene, threads: usize) -> Hosted {
    // SAFETY: no other thread exists yet.
    unsafe { std::env::set_var("RAYON_NUM_THREADS", threads.to_string()) };
    let mut task_pool_options = TaskPoolOptions::default();
    task_pool_options.compute.min_threads = threads;
    task_pool_options.compute.max_threads = threads;

    let mut app = App::new();
    app.add_plugins((MinimalPlugins.set(TaskPoolPlugin { task_pool_options }), TransformPlugin))
        .insert_resource(Time::<Fixed>::from_hz(scene.hz))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1));
    (engine.install)(&mut app, scene);
    app.finish();
    app.cleanup();
    // The first update only starts the clock.
    app.update();
    let bodies = (engine.spawn)(app.world_mut(), scene);
    Hosted { app, engine, bodies }
}

impl Simulation for Hosted {
    fn step(&mut self) {
        self.app.update();
    }

    fn states(&self) -> Vec<Value> {
        self.bodies.iter().map(|&body| (self.engine.read)(self.app.world(), body)).collect()
    }
}
