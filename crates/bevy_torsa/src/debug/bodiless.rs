//! Finds components that only a body uses, on entities that are not bodies of their dimension.

use bevy::ecs::query::{QueryData, QueryFilter, ReadOnlyQueryData};
use bevy::prelude::*;
use torsa::InputError;

use super::problems::Source;
use crate::*;

/// A filter for entities that have never been bodies. A former body keeps its required components, and is not reported.
type NeverWas<D> = (Without<<D as Space>::RigidBody>, Without<<D as Space>::ComputedCenterOfMass>);

#[cfg(all(feature = "2d", feature = "3d"))]
type NoBody = (NeverWas<torsa::Dim2>, NeverWas<torsa::Dim3>);
#[cfg(all(feature = "2d", not(feature = "3d")))]
type NoBody = NeverWas<torsa::Dim2>;
#[cfg(all(feature = "3d", not(feature = "2d")))]
type NoBody = NeverWas<torsa::Dim3>;
#[cfg(not(any(feature = "2d", feature = "3d")))]
type NoBody = ();

/// Tells which of some components an entity has.
trait Found: ReadOnlyQueryData {
    type Filter: QueryFilter;

    fn first_name(item: Self::Item<'_, '_>) -> &'static str;
}

/// Declares a group of body components to check for. A filter takes at most 15 types, so there are several groups.
macro_rules! body_components {
    ($name:ident$(<$generic:ident>)? unless $no_body:ty { $($field:ident: $type:ty = $text:literal,)+ }) => {
        #[derive(QueryData)]
        struct $name$(<$generic: Space>)? {
            $($field: Has<$type>,)+
        }

        impl$(<$generic: Space>)? Found for $name$(<$generic>)? {
            type Filter = (Or<($(With<$type>,)+)>, $no_body);

            fn first_name(item: Self::Item<'_, '_>) -> &'static str {
                [$((item.$field, $text),)+].into_iter().find(|entry| entry.0).map_or("", |entry| entry.1)
            }
        }
    };
}

body_components!(OfDimension<D> unless NeverWas<D> {
    velocity: <D as Space>::Velocity = "velocity",
    spin: <D as Space>::AngularVelocity = "angular_velocity",
    position: <D as Space>::Position = "position",
    rotation: <D as Space>::Orientation = "rotation",
    forces: <D as Space>::Forces = "forces",
    target: <D as Space>::TargetPose = "target pose",
    inertia: <D as Space>::InertiaOverride = "inertia",
    center: <D as Space>::CenterOfMass = "centre of mass",
});

body_components!(Options unless NoBody {
    inverse_mass: InverseMass = "InverseMass",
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
    reports_sleep: ReportsSleep = "ReportsSleep",
});

/// A query for body components on entities with no body. It matches no archetype in most games, and so costs them
/// nothing.
type Strays<F> = QueryState<(Entity, F, Option<&'static Name>), <F as Found>::Filter>;

/// The queries for stray body components. They cover both dimensions, whichever plugins the app has.
#[derive(FromWorld)]
pub struct Bodiless {
    #[cfg(feature = "2d")]
    plane: Strays<OfDimension<torsa::Dim2>>,
    #[cfg(feature = "3d")]
    space: Strays<OfDimension<torsa::Dim3>>,
    options: Strays<Options>,
}

impl Bodiless {
    /// Lists each entity that has a stray body component as a problem, for as long as it has one.
    pub fn report(&mut self, world: &mut World) {
        let mut found = Vec::new();
        #[cfg(feature = "2d")]
        list(&mut self.plane, world, "is on no 2D body", &mut found);
        #[cfg(feature = "3d")]
        list(&mut self.space, world, "is on no 3D body", &mut found);
        list(&mut self.options, world, "is on no body", &mut found);
        // An entity is listed for its first such component.
        found.sort_by_key(|entry| entry.0);
        found.dedup_by_key(|entry| entry.0);
        let mut problems = world.resource_mut::<PhysicsProblems>();
        let is_found = |entity| found.binary_search_by_key(&entity, |entry| entry.0).is_ok();
        problems.bypass_change_detection().retain(Source::Bodiless, is_found);
        for (entity, name, error) in found {
            problems.bypass_change_detection().report(entity, Source::Bodiless, name.as_ref(), error);
        }
    }
}

fn list<F: Found + QueryData<ReadOnly = F>>(
    strays: &mut Strays<F>,
    world: &World,
    problem: &str,
    found: &mut Vec<(Entity, Option<Name>, InputError)>,
) {
    let remedy = "give the entity a rigid body, or move the component to the entity that has one";
    for (entity, components, name) in strays.iter(world) {
        found.push((entity, name.cloned(), InputError::new(F::first_name(components), problem, remedy)));
    }
}
