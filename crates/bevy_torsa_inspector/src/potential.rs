//! The potential energy of force fields.

use bevy_torsa::engine::{Body, Dimension, ForceField, Linear, World};

use crate::numbers::invert_or_zero;

/// Returns the potential energy of gravity, attractors and spring fields, in world units (J if a unit is a metre).
/// Custom fields and the springs of joints are left out.
#[deny(clippy::wildcard_enum_match_arm, reason = "a new kind of field needs an arm here")]
pub fn potential_energy<D: Dimension>(engine: &World<D>) -> f32 {
    let weight = |body: &Body<D>| engine.settings().gravity * (body.mass() * body.options().gravity_scale);
    let of_fields = engine.fields().map(|(_, field, ids)| {
        let bodies: Vec<&Body<D>> = match ids {
            Some(ids) => ids.iter().filter_map(|&id| engine.body(id)).collect(),
            None => engine.bodies().map(|entry| entry.1).filter(|body| body.mass() > 0.0).collect(),
        };
        let each = |energy: &dyn Fn(f32, D::Vector) -> f32| {
            bodies.iter().map(|body| energy(body.mass(), body.center_of_mass())).sum()
        };
        let pairs = bodies.iter().enumerate().flat_map(|(i, a)| {
            bodies[..i].iter().map(move |b| (a.mass() * b.mass(), (a.center_of_mass() - b.center_of_mass()).length()))
        });
        match *field {
            ForceField::Gravity(acceleration) => each(&|mass, at| -mass * acceleration.dot(at)),
            ForceField::Attractor { position, strength } => {
                each(&|mass, at| -mass * strength * invert_or_zero((at - position).length()))
            }
            ForceField::SoftenedAttractor { position, strength, softening } => {
                each(&|mass, at| -mass * strength * invert_or_zero((at - position).length().hypot(softening)))
            }
            ForceField::MutualGravity { constant, softening } => {
                pairs.map(|(masses, r)| -constant * masses * invert_or_zero(r.hypot(softening))).sum()
            }
            ForceField::Spring { anchor, stiffness, rest_length, .. } => {
                let stored = |length: f32| 0.5 * stiffness * (length - rest_length).powi(2);
                anchor.map_or_else(
                    || pairs.map(|(_, r)| stored(r)).sum(),
                    |anchor| each(&|_, at| stored((at - anchor).length())),
                )
            }
            ForceField::Drag { .. } | ForceField::Custom(_) => 0.0,
            ref other => unreachable!("the inspector knows no energy of {other:?}"),
        }
    });
    of_fields.sum::<f32>() - engine.bodies().map(|(_, body)| weight(body).dot(body.center_of_mass())).sum::<f32>()
}
