//! A scene as entities in a Bevy world.

use bevy::prelude::*;
use bevy_torsa::internal::{FieldComponent, JointComponent};
use bevy_torsa::*;
use torsa::{BodyOptions, ColliderOptions, Pose};

use crate::layout::{BodyLayout, Layout};
use crate::{Contents, Scene};

/// The entities of a scene, in the file's order.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Spawned {
    /// Any colliders of a body that are not on its own entity are its children.
    pub bodies: Vec<Entity>,
    /// The joints.
    pub joints: Vec<Entity>,
    /// The force fields.
    pub forces: Vec<Entity>,
}

impl Scene {
    /// Spawns the scene, and sets the world's physics settings and its fixed rate to the scene's.
    ///
    /// It moves only if the app has the plugin of its [dimension](Self::dimension).
    pub fn spawn(&self, world: &mut World) -> Spawned {
        world.get_resource_or_init::<Time<Fixed>>().set_timestep_hz(self.hz);
        match &self.contents {
            Contents::Plane(layout) => layout.spawn(world),
            Contents::Space(layout) => layout.spawn(world),
        }
    }
}

impl<D: Space> Layout<D> {
    fn spawn(&self, world: &mut World) -> Spawned {
        // Inserted settings would take the plugin's length unit.
        *world.get_resource_or_init() = D::Settings::from(self.settings);
        let bodies: Vec<Entity> = self.bodies.iter().map(|body| spawn_body(world, body)).collect();
        let joints = self.joints.iter().map(|&((first, second), ref options)| {
            world.spawn(D::Joint::from_options((first.map(|first| bodies[first]), bodies[second]), options)).id()
        });
        let joints = joints.collect();
        let forces = self.fields.iter().filter_map(|(field, subjects)| {
            let mut entity = world.spawn(D::ForceField::from_engine(field)?);
            insert_some(
                &mut entity,
                subjects.as_ref().map(|list| ActsOn(list.iter().map(|&body| bodies[body]).collect())),
            );
            Some(entity.id())
        });
        Spawned { forces: forces.collect(), bodies, joints }
    }
}

fn insert_some(entity: &mut EntityWorldMut, component: Option<impl Component>) {
    if let Some(component) = component {
        entity.insert(component);
    }
}

fn transform<D: Space>(pose: Pose<D>) -> Transform {
    Transform::from_translation(D::lift(pose.position, 0.0)).with_rotation(D::to_quat(pose.rotation))
}

fn spawn_body<D: Space>(world: &mut World, body: &BodyLayout<D>) -> Entity {
    let BodyOptions {
        kind,
        gravity_scale,
        damping,
        max_angular_speed,
        integrator,
        locks,
        bullet,
        can_sleep,
        drops_through,
        ..
    } = body.options;
    let pose = (
        transform(body.pose),
        D::Position::from(body.pose.position),
        D::Orientation::from(D::from_engine(body.pose.rotation)),
    );
    let velocities = (D::Velocity::from(body.velocity), D::AngularVelocity::from(body.angular_velocity));
    let entity = &mut world.spawn((D::RigidBody::from(kind), pose, velocities));
    insert_some(entity, (gravity_scale != 1.0).then_some(GravityScale(gravity_scale)));
    insert_some(entity, damping.map(Damping::from));
    insert_some(entity, max_angular_speed.map(MaxAngularSpeed));
    insert_some(entity, integrator.map(Integrator::from));
    insert_some(entity, (locks != default()).then_some(LockedAxes::from(locks)));
    insert_some(entity, bullet.then_some(Bullet));
    insert_some(entity, (!can_sleep).then_some(NeverSleeps));
    insert_some(entity, drops_through.then_some(DropThrough));
    insert_some(entity, body.mass.mass.map(Mass));
    insert_some(entity, body.mass.inertia.map(D::InertiaOverride::from));
    insert_some(entity, body.mass.center.map(D::CenterOfMassOverride::from));
    let id = entity.id();
    match &body.colliders[..] {
        [only] if only.pose == Pose::IDENTITY => insert_collider(entity, only),
        all => all
            .iter()
            .for_each(|collider| insert_collider(&mut world.spawn((transform(collider.pose), ChildOf(id))), collider)),
    }
    id
}

fn insert_collider<D: Space>(entity: &mut EntityWorldMut, collider: &ColliderOptions<D>) {
    let (material, layers) = (collider.material, collider.layers);
    let mut friction =
        Friction::new(material.coefficients.sliding_friction).with_static(material.coefficients.static_friction);
    let mut restitution = Restitution::new(material.coefficients.restitution);
    (friction.combine, restitution.combine) =
        (material.friction_combine.map(Into::into), material.restitution_combine.map(Into::into));
    fn unless_default<C: Default + PartialEq>(component: C) -> Option<C> {
        (component != C::default()).then_some(component)
    }
    entity.insert(D::Collider::from(collider.shape.clone()));
    insert_some(entity, unless_default(Density(collider.density)));
    insert_some(entity, unless_default(friction));
    insert_some(entity, unless_default(restitution));
    insert_some(entity, unless_default(RollingResistance(material.coefficients.rolling_resistance)));
    insert_some(entity, unless_default(CollisionLayers::new(layers.member_of, layers.collides_with)));
    insert_some(entity, unless_default(collider.surface_velocity).map(D::SurfaceVelocity::from));
    insert_some(entity, collider.sensor.then_some(Sensor));
    insert_some(entity, collider.one_way.map(D::OneWay::from));
}
