//! What the inspector does differently in each dimension.

use bevy::prelude::*;
use bevy::reflect::enums::Enum;
use bevy_egui::egui::Ui;
use bevy_torsa::collision::*;
use bevy_torsa::prelude::*;
use bevy_torsa::worlds::*;
use bevy_torsa::{Hit, Physics, Space, engine};

#[cfg(feature = "3d")]
use crate::editors::reflected::component;
use crate::names::in_words;
use crate::numbers::Units;
use crate::tabs::parts::Sort;
#[cfg(feature = "3d")]
use crate::tabs::parts::sort;
use crate::tuned::Tunable;

pub trait Inspected:
    Space<
        Settings: Tunable,
        PhysicsWorld: Tunable,
        Collider: Tunable,
        InertiaOverride: Tunable,
        CenterOfMass: Tunable,
        SurfaceVelocity: Tunable,
        OneWay: Tunable,
        Joint: Tunable,
        ForceField: Tunable,
        Fluid: Tunable,
        Explosion: Tunable,
        Character: Tunable,
    >
{
    /// `ColliderShape2d` or `ColliderShape3d`.
    type ColliderShape: Tunable;
    /// The kinds of part that the Parts tab lists only in this dimension.
    const MORE_PARTS: &[Sort];

    /// Returns the collider under a ray. The hit's point is where the ray meets the collider.
    fn pick(physics: &Physics<Self>, ray: Ray3d) -> Option<Hit<Self>>;
    /// Returns a soft joint from a world point to a point in a body's frame.
    fn tether(body: Entity, target: Self::Vector, grip: Self::Vector) -> Self::Joint;
    fn flick(forces: &mut Self::Forces, impulse: Self::Vector, point: Self::Vector);
    fn world_parts(world: &mut Self::PhysicsWorld) -> (&mut Self::Settings, &mut PhysicsTime);
    /// Returns an entity's role, such as `character`, if it is more than a plain body or collider.
    fn role(entity: EntityRef) -> Option<String>;
    fn edit_more_parts(ui: &mut Ui, entity: &mut EntityWorldMut, units: Units);
}

fn role_of<C: Component>(entity: EntityRef, role: &str) -> Option<String> {
    entity.contains::<C>().then(|| role.to_owned())
}

fn shared_role<D: Inspected>(entity: EntityRef, joint: Option<&dyn Enum>, field: Option<&dyn Enum>) -> Option<String> {
    let variant = |it: Option<&dyn Enum>, sort| Some(format!("{} {sort}", in_words(it?.variant_name())));
    let is_alone = !entity.contains::<D::RigidBody>() && !entity.contains::<D::Collider>();
    (is_alone.then(|| variant(joint, "joint").or_else(|| variant(field, "field"))).flatten())
        .or_else(|| role_of::<D::Character>(entity, "character"))
        .or_else(|| role_of::<D::CustomField>(entity, "custom field"))
        .or_else(|| role_of::<D::Fluid>(entity, "fluid"))
        .or_else(|| role_of::<D::Explosion>(entity, "explosion"))
        .or_else(|| role_of::<D::PhysicsWorld>(entity, "world"))
}

/// An axis of the joint that drags bodies: a critically damped spring of 5 Hz.
const TETHER: JointAxis = JointAxis::FREE.with_spring(JointSpring::new(5.0, 1.0));

#[cfg(feature = "2d")]
impl Inspected for engine::Dim2 {
    type ColliderShape = ColliderShape2d;
    const MORE_PARTS: &[Sort] = &[];

    fn pick(physics: &Physics<Self>, ray: Ray3d) -> Option<Hit<Self>> {
        let point = ray.get_point(-ray.origin.z / ray.direction.z).truncate();
        let mut hit = physics.project_point(point, 0.0, &CastFilter::default())?;
        hit.point = point;
        Some(hit)
    }

    fn tether(body: Entity, target: Vec2, grip: Vec2) -> Joint2d {
        let mut joint = Joint2d::new(None, body, JointKind2d::Generic { slides: [TETHER; 2], turn: JointAxis::FREE });
        joint.rotations = JointPlacement::Local(default());
        joint.with_anchors(target, grip)
    }

    fn flick(forces: &mut Forces2d, impulse: Vec2, point: Vec2) {
        forces.apply_impulse_at_point(impulse, point);
    }

    fn world_parts(world: &mut PhysicsWorld2d) -> (&mut PhysicsSettings2d, &mut PhysicsTime) {
        (&mut world.settings, &mut world.time)
    }

    fn role(entity: EntityRef) -> Option<String> {
        shared_role::<Self>(
            entity,
            entity.get::<Joint2d>().map(|it| &it.kind as _),
            entity.get::<ForceField2d>().map(|it| it as _),
        )
    }

    fn edit_more_parts(_: &mut Ui, _: &mut EntityWorldMut, _: Units) {}
}

#[cfg(feature = "3d")]
impl Inspected for engine::Dim3 {
    type ColliderShape = ColliderShape3d;
    const MORE_PARTS: &[Sort] = &[sort::<Vehicle3d>("Vehicle"), sort::<Wheel3d>("Wheel"), sort::<Ragdoll3d>("Ragdoll")];

    fn pick(physics: &Physics<Self>, ray: Ray3d) -> Option<Hit<Self>> {
        physics.cast_ray(ray.origin, ray.direction, f32::INFINITY, &CastFilter::default())
    }

    fn tether(body: Entity, target: Vec3, grip: Vec3) -> Joint3d {
        let mut joint =
            Joint3d::new(None, body, JointKind3d::Generic { slides: [TETHER; 3], turns: [JointAxis::FREE; 3] });
        joint.rotations = JointPlacement::Local(default());
        joint.with_anchors(target, grip)
    }

    fn flick(forces: &mut Forces3d, impulse: Vec3, point: Vec3) {
        forces.apply_impulse_at_point(impulse, point);
    }

    fn world_parts(world: &mut PhysicsWorld3d) -> (&mut PhysicsSettings3d, &mut PhysicsTime) {
        (&mut world.settings, &mut world.time)
    }

    fn role(entity: EntityRef) -> Option<String> {
        shared_role::<Self>(
            entity,
            entity.get::<Joint3d>().map(|it| &it.kind as _),
            entity.get::<ForceField3d>().map(|it| it as _),
        )
        .or_else(|| role_of::<Vehicle3d>(entity, "vehicle"))
        .or_else(|| role_of::<Wheel3d>(entity, "wheel"))
        .or_else(|| role_of::<Ragdoll3d>(entity, "ragdoll"))
    }

    fn edit_more_parts(ui: &mut Ui, entity: &mut EntityWorldMut, units: Units) {
        if let Some(&VehicleState { speed, gear, rpm, .. }) = entity.get() {
            ui.label(format!("{:.1} m/s in gear {gear}, at {rpm:.0} rpm", units.to_si(speed, 1)));
        }
        if let Some(&WheelState { load, slip, slip_angle, .. }) = entity.get() {
            let load = units.to_si(load, 1);
            ui.label(format!("Bears {load:.0} N, with a slip of {slip:.2} and a slip angle of {slip_angle:.2} rad"));
        }
        component::<Vehicle3d>(ui, entity);
        crate::editors::reflected::state::<VehicleControls>(ui, entity);
        component::<Wheel3d>(ui, entity);
        component::<Ragdoll3d>(ui, entity);
    }
}
