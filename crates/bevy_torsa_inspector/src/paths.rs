//! The selected body's outline, where it has been, and where it is going.

use std::time::Duration;

use bevy::color::palettes::css;
use bevy::prelude::*;
use bevy_torsa::Physics;

use crate::PhysicsInspector;
use crate::history::History;
use crate::inspected::Inspected;

/// Steps that the prediction looks ahead.
const LOOKAHEAD: usize = 96;
/// Predicting steps the whole world, so it takes at most about this share of the time.
const PREDICTION_SHARE: f64 = 0.2;
/// A prediction is cut short after this long, so that a large world does not freeze the view.
const PREDICTION_TIME: Duration = Duration::from_millis(50);
/// Colliders of the selected body that are outlined.
const MOST_OUTLINED: usize = 64;

#[derive(Default)]
pub struct Forecast {
    points: Vec<Vec3>,
    /// In real seconds.
    due: f64,
}

pub fn draw<D: Inspected>(
    physics: Physics<D>,
    (inspector, history): (Res<PhysicsInspector>, Res<History<D>>),
    (fixed, real): (Res<Time<Fixed>>, Res<Time<Real>>),
    mut forecast: Local<Forecast>,
    mut gizmos: Gizmos,
) {
    let Some((entity, body)) = inspector.selected.and_then(|entity| Some((entity, physics.body(entity)?))) else {
        return;
    };
    let engine = physics.engine();
    for (collider, pose) in
        body.colliders().iter().take(MOST_OUTLINED).filter_map(|&id| engine.collider(id).zip(engine.collider_pose(id)))
    {
        let place = |point| D::lift(pose.transform_point(point), 0.0);
        collider.options().shape.outline(|start, end| gizmos.line(place(start), place(end), css::WHITE));
    }
    if inspector.shows_trail {
        let past = history.0.iter().rev().skip_while(|sample| sample.time > engine.time());
        gizmos.linestrip(
            past.map_while(|sample| sample.selected.filter(|it| it.0 == entity)).map(|it| D::lift(it.1, 0.0)),
            css::HOT_PINK,
        );
    }
    if inspector.shows_forecast {
        if real.elapsed_secs_f64() >= forecast.due {
            let start = bevy::platform::time::Instant::now();
            let mut preview = physics.preview();
            let ahead = (0..LOOKAHEAD).map_while(|_| {
                preview.step(fixed.timestep().as_secs_f32());
                preview
                    .body(entity)
                    .filter(|_| start.elapsed() < PREDICTION_TIME)
                    .map(|body| D::lift(body.center_of_mass(), 0.0))
            });
            forecast.points = ahead.collect();
            forecast.due = real.elapsed_secs_f64() + start.elapsed().as_secs_f64() / PREDICTION_SHARE;
        }
        gizmos.linestrip(forecast.points.iter().copied(), css::SPRING_GREEN);
    }
}
