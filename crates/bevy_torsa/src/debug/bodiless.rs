//! Components that only a body has a use for, on entities that are none.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use torsa::InputError;

use super::problems::Source;
use crate::body::{Animated, Dominance, GroundFriction, MaxSpeed, SleepThreshold};
use crate::*;

/// An entity that has been a body keeps the components that came with that, and is left alone.
#[cfg(all(feature = "2d", feature = "3d"))]
type NoBody =
    (Without<RigidBody2d>, Without<RigidBody3d>, Without<ComputedCenterOfMass2d>, Without<ComputedCenterOfMass3d>);
#[cfg(all(feature = "2d", not(feature = "3d")))]
type NoBody = (Without<RigidBody2d>, Without<ComputedCenterOfMass2d>);
#[cfg(all(feature = "3d", not(feature = "2d")))]
type NoBody = (Without<RigidBody3d>, Without<ComputedCenterOfMass3d>);
#[cfg(not(any(feature = "2d", feature = "3d")))]
type NoBody = ();

macro_rules! body_components {
    ($([$($field:ident: $type:ty = $name:literal,)+])+) => {
        #[derive(QueryData)]
        pub struct Found<D: Space> {
            $($($field: Has<$type>,)+)+
        }

        /// It matches no archetype in most games, and so costs them nothing.
        pub type Bodiless<D> = QueryState<(Entity, Found<D>, Option<&'static Name>), (Or<($(Or<($(With<$type>,)+)>,)+)>, NoBody)>;

        impl<D: Space> FoundItem<'_, '_, D> {
            fn name(&self) -> &'static str {
                [$($((self.$field, $name),)+)+].into_iter().find(|entry| entry.0).map_or("", |entry| entry.1)
            }
        }
    };
}

// A filter takes at most 15 types.
body_components! {
    [
        velocity: <D as Space>::Velocity = "velocity",
        spin: <D as Space>::AngularVelocity = "angular velocity",
        position: <D as Space>::Position = "position",
        rotation: <D as Space>::Orientation = "rotation",
        forces: <D as Space>::Forces = "forces",
        target: <D as Space>::TargetPose = "target pose",
        inverse_mass: InverseMass = "InverseMass",
        inertia: <D as Space>::InertiaOverride = "inertia",
        center: <D as Space>::CenterOfMass = "centre of mass",
    ]
    [
        damping: Damping = "Damping",
        gravity_scale: GravityScale = "GravityScale",
        max_speed: MaxSpeed = "MaxSpeed",
        max_spin: MaxAngularSpeed = "MaxAngularSpeed",
        integrator: Integrator = "Integrator",
        locks: LockedAxes = "LockedAxes",
        bullet: Bullet = "Bullet",
        never_sleeps: NeverSleeps = "NeverSleeps",
        sleep_threshold: SleepThreshold = "SleepThreshold",
        drop_through: DropThrough = "DropThrough",
        animated: Animated = "Animated",
        dominance: Dominance = "Dominance",
        ground_friction: GroundFriction = "GroundFriction",
    ]
}

/// Lists each such entity as a problem, for as long as it is one.
pub fn report<D: Space>(world: &mut World, bodiless: &mut Bodiless<D>) {
    // An option that suits both dimensions is listed by the first.
    let source = Source::Bodiless(D::AXES);
    if bodiless.iter(world).next().is_none() && world.resource::<PhysicsProblems>().is_empty() {
        return;
    }
    world.resource_scope(|world, mut problems: Mut<PhysicsProblems>| {
        let bodiless = bodiless.query(world);
        problems.bypass_change_detection().retain(source, |entity| bodiless.contains(entity));
        for (entity, found, name) in &bodiless {
            if ![2, 3].into_iter().any(|axes| problems.has(entity, Source::Bodiless(axes))) {
                let remedy = "give the entity a rigid body, or move the component to the entity that has one";
                problems.report(entity, source, name, InputError::new(found.name(), "is on no body", remedy));
            }
        }
    });
}
