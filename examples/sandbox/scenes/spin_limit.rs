//! Identical balls roll down identical ramps, with different limits on their angular speed.

use bevy::prelude::*;
use bevy_torsa::engine::{Settings, Shape};
use bevy_torsa::prelude::*;

use crate::actors::Replayed;
use crate::stage::*;

/// The world's limit on angular speed, in rad/s.
const WORLD_LIMIT: f32 = 3.0;
const OWN_LIMITS: [Option<f32>; 3] = [None, Some(6.0), Some(f32::INFINITY)];
/// The length of a ramp, in m.
const RAMP_LENGTH: f32 = 13.0;

pub fn spin_limit<D: Kit>(world: &mut World) {
    // Friction is far above the slope's tangent, so a ball rolls, at about its angular speed times its radius.
    let slope = slider(world, "Slope, rad", 0.15, 0.05..=0.2);
    let radius = slider(world, "Radius, m", 0.4, 0.1..=0.6);
    let mut stage = Stage::<D>::new(world, 4.8, 13.0);
    stage.ground();
    stage.face_on();
    let mut settings = Settings::<D>::default();
    settings.max_angular_speed = WORLD_LIMIT;
    stage.0.insert_resource(D::Settings::from(settings));
    for (lane, limit) in OWN_LIMITS.into_iter().enumerate() {
        let ramp = turned(Vec3::Y * (7.3 - 2.9 * lane as f32), -slope);
        let on_ramp = |x: f32, y: f32| ramp * Transform::from_xyz(x, y + 0.1, 0.0);
        stage.fixed(cuboid(RAMP_LENGTH, 0.2, 1.4), Vec3::ZERO).insert((Name::new("Ramp"), ramp, Friction::new(1.0)));
        stage
            .fixed(cuboid(0.2, 0.8, 1.4), Vec3::ZERO)
            .insert((Name::new("Stop"), on_ramp(0.5 * RAMP_LENGTH - 0.1, 0.4)));

        let caption = match limit {
            None => "The world's spin limit".to_owned(),
            Some(f32::INFINITY) => "No limit".to_owned(),
            Some(limit) => format!("{limit} rad/s: rolls at {:.1} m/s", limit * radius),
        };
        let start = 0.5 - 0.5 * RAMP_LENGTH;
        stage.key(&caption, on_ramp(start, 1.4).translation, Paint::bright(2 * lane));
        let mut ball = stage.body(Shape::ball(radius), on_ramp(start, radius).translation);
        ball.insert((Name::new(caption), Friction::new(1.0), Paint::bright(2 * lane), Replayed::every(7.0)));
        if let Some(limit) = limit {
            ball.insert(MaxAngularSpeed(limit));
        }
    }
}
