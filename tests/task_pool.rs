//! A step on several threads, beside other users of Bevy's compute pool.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Barrier};
use std::time::Duration;

use bevy::prelude::*;
use bevy::tasks::{ComputeTaskPool, TaskPoolBuilder};
use bevy::time::TimeUpdateStrategy;
use bevy_torsa::prelude::*;

const THREADS: usize = 3;
/// Enough for the engine and the write-back to share their work out.
const BODIES: usize = 3000;
const STEPS: u32 = 2;
/// Far longer than the steps take, even on a crowded machine.
const PATIENCE: Duration = Duration::from_secs(120);
/// m/s², along the floor.
const ACCELERATION: f32 = 2.0;

/// Pushes balls with a field that works on the pool. Half of them slide on a floor, and half fall freely.
fn push_balls() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, Physics2dPlugin::default()));
    app.insert_resource(TimeUpdateStrategy::FixedTimesteps(1));
    app.finish();
    app.update();

    let world = app.world_mut();
    world.spawn((Collider2d::half_space(Vec2::Y), Friction::new(0.0)));
    let places = (0..BODIES).map(|i| Transform::from_xyz(i as f32, if i % 2 == 0 { 0.25 } else { 9.0 }, 0.0));
    let balls: Vec<_> =
        places.map(|place| world.spawn((RigidBody2d::Dynamic, Collider2d::circle(0.25), place)).id()).collect();
    world.spawn(CustomField2d::new(|sample| {
        let forces = ComputeTaskPool::get().scope(|scope| scope.spawn(async { sample.mass * ACCELERATION }));
        (Vec2::X * forces[0], 0.0)
    }));
    (0..STEPS).for_each(|_| app.update());

    let expected = ACCELERATION * STEPS as f32 / 64.0;
    for ball in balls {
        let speed = app.world().get::<Velocity2d>(ball).unwrap().x;
        assert!((speed - expected).abs() < 1e-4, "{ball} moves at {speed}, not {expected}");
    }
}

fn with_watchdog(work: fn()) {
    let (done, outcome) = mpsc::channel();
    std::thread::spawn(move || {
        work();
        done.send(()).unwrap();
    });
    match outcome.recv_timeout(PATIENCE) {
        Ok(()) => {}
        Err(RecvTimeoutError::Timeout) => panic!("the step has deadlocked"),
        Err(RecvTimeoutError::Disconnected) => panic!("the step has failed"),
    }
}

#[test]
fn field_that_uses_the_pool_does_not_deadlock_a_step() {
    let pool = ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(THREADS).build());
    with_watchdog(push_balls);

    // With all but one thread held up, a task of the step is still queued when the field waits for its own.
    // Bevy's schedules need the one that is left.
    let held = THREADS - 1;
    let gate = Arc::new(Barrier::new(held + 1));
    for _ in 0..held {
        let gate = gate.clone();
        let hold_up = async move {
            gate.wait();
            gate.wait();
        };
        pool.spawn(hold_up).detach();
    }
    gate.wait();
    with_watchdog(push_balls);
    gate.wait();
}
