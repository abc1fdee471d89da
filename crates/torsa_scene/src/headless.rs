//! A scene in a Bevy app with no window.

use std::num::NonZeroUsize;

use bevy::app::TaskPoolThreadAssignmentPolicy;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_torsa::*;

use crate::run::Stepper;
use crate::{BodyState, Contents, Scene};

/// A Bevy app in which each update is one fixed step.
pub struct Headless {
    app: App,
    bodies: Vec<Entity>,
}

impl Headless {
    pub fn new(scene: &Scene, threads: NonZeroUsize) -> Self {
        let (min_threads, max_threads) = (threads.get(), threads.get());
        let compute = TaskPoolThreadAssignmentPolicy { min_threads, max_threads, ..TaskPoolOptions::default().compute };
        let mut app = App::new();
        app.add_plugins((
            MinimalPlugins.set(TaskPoolPlugin { task_pool_options: TaskPoolOptions { compute, ..default() } }),
            TransformPlugin,
        ));
        match scene.contents {
            Contents::Plane(_) => app.add_plugins(Physics2dPlugin::default()),
            Contents::Space(_) => app.add_plugins(Physics3dPlugin::default()),
        };
        app.insert_resource(TimeUpdateStrategy::FixedTimesteps(1));
        // Bevy would otherwise cut short a step that is longer than a quarter of a second.
        app.world_mut().resource_mut::<Time<Virtual>>().set_max_delta(std::time::Duration::MAX);
        app.finish();
        app.cleanup();
        // The first update only starts the clock.
        app.update();
        Self { bodies: scene.spawn(app.world_mut()).bodies, app }
    }
}

impl Stepper for Headless {
    fn step(&mut self) {
        self.app.update();
    }

    fn states(&self) -> Vec<BodyState> {
        let state = |body: EntityRef| {
            if let Ok((position, rotation, velocity, spin)) =
                body.get_components::<(&Position2d, &Rotation2d, &Velocity2d, &AngularVelocity2d)>()
            {
                let rotation = torsa::Dim2::to_engine(rotation.0).as_radians();
                return Some(BodyState::Plane {
                    position: position.0,
                    rotation,
                    velocity: velocity.0,
                    angular_velocity: spin.0,
                });
            }
            let (position, rotation, velocity, spin) =
                body.get_components::<(&Position3d, &Rotation3d, &Velocity3d, &AngularVelocity3d)>().ok()?;
            Some(BodyState::Space {
                position: position.0,
                rotation: rotation.0,
                velocity: velocity.0,
                angular_velocity: spin.0,
            })
        };
        self.bodies.iter().filter_map(|&entity| state(self.app.world().entity(entity))).collect()
    }
}
