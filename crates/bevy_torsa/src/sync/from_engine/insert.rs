//! Making components from the engine's own descriptions.

use bevy::prelude::*;
use torsa::fluid::Fluid;
#[cfg(feature = "3d")]
use torsa::vehicle::VehicleOptions;
use torsa::{BodyOptions, ColliderOptions, ForceField, InputError, JointOptions, MassOverride, Settings};

use crate::components::internal::{FieldComponent, FluidComponent, JointComponent, WorldComponent};
use crate::sync::body_options::{BodyDescription, insert_some, unless_default};
use crate::*;

/// Gives a new entity the components for what the [engine](crate::engine) describes, as a loader of levels must.
///
/// An option that has its default value gets no component. Poses are left to you, as a `Transform`.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_torsa::engine::{BodyOptions, ColliderOptions, Dim2, MassOverride, Shape};
/// use bevy_torsa::{Bullet, InsertFromEngine};
///
/// let mut options = BodyOptions::default();
/// options.bullet = true;
///
/// let mut world = World::new();
/// let mut ball = world.spawn(Transform::from_xyz(0.0, 4.0, 0.0));
/// ball.insert_body::<Dim2>(options, MassOverride::default());
/// ball.insert_collider::<Dim2>(&ColliderOptions::new(Shape::ball(0.5)));
/// assert!(ball.contains::<Bullet>());
/// ```
pub trait InsertFromEngine: sealed::Sealed {
    /// Makes the entity a rigid body.
    fn insert_body<D: Space>(&mut self, options: BodyOptions, mass: MassOverride<D>);

    /// Makes the entity a collider. The collider takes the entity's pose, whatever `options.pose` says.
    fn insert_collider<D: Space>(&mut self, options: &ColliderOptions<D>);

    /// Makes the entity a joint from `first`, or from the world, to `second`.
    fn insert_joint<D: Space>(&mut self, first: Option<Entity>, second: Entity, options: &JointOptions<D>);

    /// Makes the entity a force field. A custom one is refused, since the engine's form of it knows no entities.
    fn insert_field<D: Space>(&mut self, field: &ForceField<D>) -> Result<(), InputError>;

    /// Makes the entity a fluid, without its waves. The fluid takes the entity's pose, whatever `fluid.pose` says.
    fn insert_fluid<D: Space>(&mut self, fluid: &Fluid<D>);

    /// Makes the entity a world of its own. The plugin's length unit does not change these settings.
    fn insert_world<D: Space>(&mut self, settings: Settings<D>);

    /// Makes the entity a vehicle, with a child for each wheel.
    #[cfg(feature = "3d")]
    fn insert_vehicle<D: Space>(&mut self, options: &VehicleOptions<D>);
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for bevy::prelude::EntityWorldMut<'_> {}
}

impl InsertFromEngine for EntityWorldMut<'_> {
    fn insert_body<D: Space>(&mut self, options: BodyOptions, mass: MassOverride<D>) {
        BodyDescription { options, mass, ..BodyDescription::new(options.kind) }.insert_into(self);
    }

    fn insert_collider<D: Space>(&mut self, options: &ColliderOptions<D>) {
        let material = options.material;
        let friction = Friction {
            static_coefficient: material.coefficients.static_friction,
            sliding_coefficient: material.coefficients.sliding_friction,
            combine: material.friction_combine,
        };
        let restitution =
            Restitution { coefficient: material.coefficients.restitution, combine: material.restitution_combine };
        let layers = CollisionLayers::new(options.layers.member_of, options.layers.collides_with);
        self.insert(D::Collider::from(options.shape.clone()));
        insert_some(self, unless_default(Density(options.density)));
        insert_some(self, unless_default(friction));
        insert_some(self, unless_default(restitution));
        insert_some(self, unless_default(RollingResistance(material.coefficients.rolling_resistance)));
        insert_some(self, unless_default(layers));
        insert_some(self, unless_default(options.surface_velocity).map(D::SurfaceVelocity::from));
        insert_some(self, options.sensor.then_some(Sensor));
        insert_some(self, options.one_way.map(D::OneWay::from));
        insert_some(self, options.impact_threshold.map(collision::ImpactThreshold));
        insert_some(self, unless_default(collision::PartMaterials(options.part_materials.clone())));
    }

    fn insert_joint<D: Space>(&mut self, first: Option<Entity>, second: Entity, options: &JointOptions<D>) {
        self.insert(D::Joint::from_options((first, second), options));
    }

    fn insert_field<D: Space>(&mut self, field: &ForceField<D>) -> Result<(), InputError> {
        let refusal = || InputError::new("force field", "is custom", "insert a CustomField2d or a CustomField3d");
        self.insert(D::ForceField::from_engine(field).ok_or_else(refusal)?);
        Ok(())
    }

    fn insert_fluid<D: Space>(&mut self, fluid: &Fluid<D>) {
        self.insert(D::Fluid::from_engine(fluid));
        insert_some(self, unless_default(CollisionLayers::new(fluid.layers.member_of, fluid.layers.collides_with)));
    }

    fn insert_world<D: Space>(&mut self, settings: Settings<D>) {
        if let Some(mut world) = self.insert(D::PhysicsWorld::default()).get_mut::<D::PhysicsWorld>() {
            *world.parts_mut().0 = settings.into();
        }
    }

    #[cfg(feature = "3d")]
    fn insert_vehicle<D: Space>(&mut self, options: &VehicleOptions<D>) {
        self.insert(vehicle::Vehicle3d::from_engine(options));
        for wheel in &options.wheels {
            self.with_child((
                vehicle::Wheel3d::from_engine(wheel),
                Transform::from_translation(D::lift(wheel.position, 0.0)),
            ));
        }
    }
}
