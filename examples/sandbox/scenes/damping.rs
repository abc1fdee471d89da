//! Damping rates, side by side. The first body in each scene uses the world's damping.

use std::f32::consts::LN_2;

use bevy::prelude::*;
use bevy_torsa::engine::Shape;
use bevy_torsa::prelude::*;

use crate::actors::{Replayed, Trail};
use crate::stage::*;

/// The damping rate of each lane, in 1/s. `None` means the world's rate.
const RATES: [Option<f32>; 5] = [None, Some(0.5), Some(1.0), Some(2.0), Some(4.0)];

/// Gives the body in a lane its damping, name and colour.
fn enter(mut body: EntityWorldMut, lane: usize, damping: fn(f32) -> Damping, interval: f32) {
    let name = RATES[lane].map_or("Has the world's damping".to_owned(), |rate| format!("Damped at {rate}/s"));
    body.insert((Name::new(name), Paint::bright(lane), Replayed::every(interval)));
    if let Some(rate) = RATES[lane] {
        body.insert(damping(rate));
    }
}

fn caption(lane: usize, effect: impl Fn(f32) -> String) -> String {
    RATES[lane].map_or("The world's".to_owned(), |rate| format!("{rate}/s{}", effect(rate)))
}

pub fn coasting<D: Kit>(world: &mut World) {
    let speed = slider(world, "Starting speed, m/s", 5.0, 1.0..=7.0);
    let radius = slider(world, "Radius, m", 0.35, 0.1..=0.6);
    let mut stage = Stage::<D>::new(world, 4.5, 12.0);
    stage.weightless();
    stage.ground();
    stage.face_on();
    for lane in 0..RATES.len() {
        let start = vec3(-6.0, 8.5 - 1.8 * lane as f32, 0.0);
        stage.key(
            caption(lane, |rate| format!(": stops in {:.2} m", speed / rate)),
            start + vec3(-0.4, 0.8, 0.0),
            Paint::bright(lane),
        );
        let mut body = stage.body(Shape::ball(radius), start);
        body.insert((velocity::<D>(speed, 0.0, 0.0), Trail::default()));
        enter(body, lane, |linear| Damping { linear, angular: 0.0 }, 5.0);
    }
}

pub fn falling<D: Kit>(world: &mut World) {
    let throw = slider(world, "Starting speed, m/s down", 0.0, -5.0..=20.0);
    let mass = slider(world, "Mass, kg", 1.0, 0.1..=100.0);
    let mut stage = Stage::<D>::new(world, 6.5, 15.0);
    stage.ground();
    stage.face_on();
    for lane in 0..RATES.len() {
        let start = vec3(3.3 * lane as f32 - 6.6, 11.5, 0.0);
        stage.label(caption(lane, |rate| format!("\nup to {:.1} m/s", 9.81 / rate)), start + Vec3::Y * 1.4);
        let mut body = stage.body(Shape::ball(0.45), start);
        body.insert((Trail::default(), Mass(mass), velocity::<D>(0.0, -throw, 0.0)));
        enter(body, lane, |linear| Damping { linear, angular: 0.0 }, 6.0);
    }
}

pub fn spinners<D: Kit>(world: &mut World) {
    let spin = slider(world, "Starting spin, rad/s", 12.0, 1.0..=40.0);
    let length = slider(world, "Length, m", 2.2, 0.5..=2.8);
    let mut stage = Stage::<D>::new(world, 3.0, 12.5);
    stage.weightless();
    stage.ground();
    stage.face_on();
    for lane in 0..RATES.len() {
        let place = vec3(3.0 * lane as f32 - 6.0, 2.5, 0.0);
        stage.label(caption(lane, |rate| format!("\nhalves in {:.2} s", LN_2 / rate)), place + Vec3::Y * 2.2);
        let mut body = stage.body(cuboid(length, 0.4, 0.4), place);
        body.insert(D::AngularVelocity::from(D::about_z(spin)));
        enter(body, lane, |angular| Damping { linear: 0.0, angular }, 8.0);
    }
}
