//! Applies Tnua's motor output to bodies.

use bevy::ecs::system::ScheduleSystem;
use bevy::prelude::*;
use bevy_tnua_physics_integration_layer::data_for_backends::{TnuaGravity, TnuaMotor, TnuaToggle};
use bevy_torsa::engine::Linear;
use bevy_torsa::{Physics, Space};

use crate::sensors::gravity_on;

type Driven<D> = (
    Entity,
    (&'static TnuaMotor, Option<&'static TnuaToggle>, Option<&'static TnuaGravity>),
    (
        &'static mut <D as Space>::Velocity,
        &'static mut <D as Space>::AngularVelocity,
        &'static mut <D as Space>::Forces,
    ),
);

/// Returns the system that applies the motors. `apply` adds a force to a body's force accumulator.
pub fn drive<D: Space>(apply: fn(&mut D::Forces, D::Vector)) -> impl IntoScheduleConfigs<ScheduleSystem, ()> {
    let system = move |physics: Physics<D>, mut characters: Query<Driven<D>>| {
        for (entity, (motor, toggle, gravity), (mut velocity, mut spin, mut forces)) in &mut characters {
            let physics = physics.in_world_of(entity);
            let Some(body) = physics.body(entity).filter(|_| physics.delta_secs() > 0.0) else { continue };
            let mut acceleration =
                gravity.map_or(D::Vector::ZERO, |own| D::flatten(own.0) - gravity_on(&physics, body));
            if toggle.is_none_or(|&toggle| toggle == TnuaToggle::Enabled) {
                // A non-finite change is ignored, since it would get the body removed from the simulation.
                let [boost, push, turn] =
                    [motor.lin.boost, motor.lin.acceleration, motor.ang.calc_boost(physics.delta_secs())]
                        .map(|change| if change.is_finite() { change } else { Vec3::ZERO });
                **velocity += D::flatten(boost);
                **spin += D::Angular::from_fn(|axis| turn[3 - D::Angular::LEN + axis]);
                acceleration += D::flatten(push);
            }
            apply(&mut forces, acceleration * body.mass());
        }
    };
    system.into_configs()
}
