//! Draws the selected body's outline, contact forces, trail and predicted path.

use std::time::Duration;

use bevy::color::palettes::css;
use bevy::prelude::*;
use bevy_torsa::Physics;

use super::outline;
use crate::history::History;
use crate::inspected::Inspected;
use crate::shown_world::Shown;

/// The number of steps that the prediction looks ahead.
const LOOKAHEAD: usize = 96;
/// A prediction steps the whole world, so predictions are limited to about this fraction of real time.
const PREDICTION_FRACTION: f64 = 0.2;
/// A prediction is cut short after this long, so that a large world does not freeze the view.
const PREDICTION_TIME: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Forecast {
    points: Vec<Vec3>,
    /// The real time at which the next prediction is due, in seconds.
    due: f64,
}

pub fn draw<D: Inspected>(
    shown: Shown<D>,
    history: Res<History<D>>,
    (fixed, real): (Res<Time<Fixed>>, Res<Time<Real>>),
    mut forecast: Local<Forecast>,
    mut gizmos: Gizmos,
) {
    let inspector = &shown.inspector;
    let all = shown.physics();
    if let Some(other) = inspector.compared.map(|entity| (entity, all.in_world_of(entity)))
        && let Some(body) = other
            .1
            .body(other.0)
            .or_else(|| other.1.engine().body(other.1.engine().collider(other.1.collider_id(other.0)?)?.body()))
    {
        outline(&mut gizmos, other.1.engine(), body, css::GOLD.into());
    }
    let Some((entity, body)) = inspector.selected.and_then(|entity| Some((entity, all.body(entity)?))) else {
        return;
    };
    let physics = all.in_world_of(entity);
    let engine = physics.engine();
    outline(&mut gizmos, engine, body, Color::WHITE);
    draw_contacts(&mut gizmos, &physics, entity);
    if inspector.shows_trail {
        let past = history.samples.iter().rev().skip_while(|sample| sample.time > engine.time());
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
            forecast.due = real.elapsed_secs_f64() + start.elapsed().as_secs_f64() / PREDICTION_FRACTION;
        }
        gizmos.linestrip(forecast.points.iter().copied(), css::SPRING_GREEN);
    }
}

/// Draws the normal force at each contact point of a dynamic body. The arrows' lengths add up to one metre.
fn draw_contacts<D: Inspected>(gizmos: &mut Gizmos, physics: &Physics<D>, entity: Entity) {
    let total: f32 = physics.contacts(entity).map(|(_, contact)| contact.normal_force()).sum();
    if total > 0.0 && physics.body(entity).is_some_and(|body| body.mass() > 0.0) {
        let scale = physics.engine().settings().length_unit / total;
        for (_, contact) in physics.contacts(entity) {
            for point in contact.points().filter(|point| point.force > 0.0) {
                let tail = point.position + contact.normal() * (point.force * scale);
                gizmos.arrow(D::lift(tail, 0.0), D::lift(point.position, 0.0), css::AQUA);
            }
        }
    }
}
