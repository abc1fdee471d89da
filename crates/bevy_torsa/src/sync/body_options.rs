//! The one list of what can be set on a body.
//!
//! Each row gets its component registered, watched, saved in snapshots, handed to the engine and spawned from scene
//! files.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use torsa::{BodyKind, BodyOptions, MassOverride};

use super::State;
use super::watch::{Changes, ComponentVisitor, EditWindow, Watch, WatchList, watch_list};
use crate::body::{Animated, Dominance, GroundFriction, MaxSpeed, SleepThreshold};
use crate::*;

/// A body's kind and options, collected from its components.
pub struct BodyDescription<D: Space> {
    pub options: BodyOptions,
    pub mass: MassOverride<D>,
    pub interpolates: bool,
    pub is_animated: bool,
}

impl<D: Space> BodyDescription<D> {
    /// The description of a body that has none of the optional components.
    pub fn new(kind: BodyKind) -> Self {
        Self { options: kind.into(), mass: default(), interpolates: true, is_animated: false }
    }
}

pub fn unless_default<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}

pub fn insert_some(entity: &mut EntityWorldMut, component: Option<impl Component>) {
    if let Some(component) = component {
        entity.insert(component);
    }
}

/// In each row, `apply` says what the component does to a body, and `extract` gives the component that a body needs.
macro_rules! body_options {
    ($($field:ident: $type:ty { apply: $apply:expr, extract: $extract:expr, })+) => {
        watch_list! { OptionWatches { $($field: $type,)+ } }

        #[derive(QueryData)]
        pub struct BodyComponents<D: Space> {
            kind: &'static <D as Space>::RigidBody,
            $($field: Option<&'static $type>,)+
        }

        impl<D: Space> BodyComponentsItem<'_, '_, D> {
            pub fn describe(&self) -> BodyDescription<D> {
                let mut body = BodyDescription::new((*self.kind).into());
                $(if let Some(component) = self.$field {
                    let apply: fn(&$type, &mut BodyDescription<D>) = $apply;
                    apply(component, &mut body);
                })+
                body
            }
        }

        impl<D: Space> BodyDescription<D> {
            /// Inserts the components that match this description.
            pub fn insert_into(&self, entity: &mut EntityWorldMut) {
                entity.insert(D::RigidBody::from(self.options.kind));
                $(
                    let extract: fn(&Self) -> Option<$type> = $extract;
                    insert_some(entity, extract(self));
                )+
            }
        }

        pub fn register<D: Space>(app: &mut App) {
            $(app.register_type::<$type>();)+
        }
    };
}

body_options! {
    damping: Damping {
        apply: |&damping, body| body.options.damping = Some(damping.into()),
        extract: |body| body.options.damping.map(Damping::from),
    }
    gravity_scale: GravityScale {
        apply: |scale, body| body.options.gravity_scale = scale.0,
        extract: |body| unless_default(GravityScale(body.options.gravity_scale)),
    }
    max_angular_speed: MaxAngularSpeed {
        apply: |speed, body| body.options.max_angular_speed = Some(speed.0),
        extract: |body| body.options.max_angular_speed.map(MaxAngularSpeed),
    }
    integrator: Integrator {
        apply: |&integrator, body| body.options.integrator = Some(integrator.into()),
        extract: |body| body.options.integrator.map(Integrator::from),
    }
    locks: LockedAxes {
        apply: |&locks, body| body.options.locks = locks.into(),
        extract: |body| unless_default(LockedAxes::from(body.options.locks)),
    }
    bullet: Bullet {
        apply: |_, body| body.options.bullet = true,
        extract: |body| body.options.bullet.then_some(Bullet),
    }
    never_sleeps: NeverSleeps {
        apply: |_, body| body.options.can_sleep = false,
        extract: |body| (!body.options.can_sleep).then_some(NeverSleeps),
    }
    drop_through: DropThrough {
        apply: |_, body| body.options.drops_through = true,
        extract: |body| body.options.drops_through.then_some(DropThrough),
    }
    no_interpolation: NoInterpolation {
        apply: |_, body| body.interpolates = false,
        extract: |body| (!body.interpolates).then_some(NoInterpolation),
    }
    animated: Animated {
        apply: |_, body| body.is_animated = true,
        extract: |body| body.is_animated.then_some(Animated),
    }
    dominance: Dominance {
        apply: |dominance, body| body.options.dominance = dominance.0,
        extract: |body| unless_default(Dominance(body.options.dominance)),
    }
    max_speed: MaxSpeed {
        apply: |speed, body| body.options.max_speed = speed.0,
        extract: |body| body.options.max_speed.is_finite().then_some(MaxSpeed(body.options.max_speed)),
    }
    sleep_threshold: SleepThreshold {
        apply: |speed, body| body.options.sleep_speed = Some(speed.0),
        extract: |body| body.options.sleep_speed.map(SleepThreshold),
    }
    ground_friction: GroundFriction {
        apply: |friction, body| body.options.ground_friction = friction.0,
        extract: |body| (body.options.ground_friction != 0.0).then_some(GroundFriction(body.options.ground_friction)),
    }
    mass: Mass {
        apply: |mass, body| body.mass.mass = Some(mass.0),
        extract: |body| body.mass.mass.map(Mass),
    }
    inertia: <D as Space>::InertiaOverride {
        apply: |inertia, body| body.mass.inertia = Some(**inertia),
        extract: |body| body.mass.inertia.map(Into::into),
    }
    center: <D as Space>::CenterOfMass {
        apply: |center, body| body.mass.center = Some(**center),
        extract: |body| body.mass.center.map(Into::into),
    }
}
