//! What the inspector does differently in each dimension.

use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy_egui::egui::Ui;
use bevy_torsa::fluid::*;
use bevy_torsa::prelude::*;
use bevy_torsa::{Physics, Space, engine};
#[cfg(feature = "3d")]
use bevy_torsa::{ragdoll::Ragdoll3d, vehicle::*};

use crate::parts::list;
use crate::reflected::component;

pub trait Inspected: Space {
    /// The body under a ray, and the point of it.
    fn pick(physics: &Physics<Self>, ray: Ray3d) -> Option<(Entity, Self::Vector)>;
    /// A soft joint from a world point to a point in a body's frame.
    fn tether(body: Entity, target: Self::Vector, grip: Self::Vector) -> Self::Joint;
    fn flick(forces: &mut Self::Forces, impulse: Self::Vector, point: Self::Vector);
    /// What the Parts tab lists, each with what it is.
    fn parts(world: &mut World) -> Vec<(Entity, &'static str)>;
    fn edit_part(ui: &mut Ui, entity: &mut EntityWorldMut);
}

/// Hz, and critically damped.
const TETHER: JointAxis = JointAxis::FREE.with_spring(JointSpring::new(5.0, 1.0));

#[cfg(feature = "2d")]
impl Inspected for engine::Dim2 {
    fn pick(physics: &Physics<Self>, ray: Ray3d) -> Option<(Entity, Vec2)> {
        let point = ray.get_point(-ray.origin.z / ray.direction.z).truncate();
        Some((physics.project_point(point, 0.0, &CastFilter::default())?.body, point))
    }

    fn tether(body: Entity, target: Vec2, grip: Vec2) -> Joint2d {
        let mut joint = Joint2d::new(None, body, JointKind2d::Generic { slides: [TETHER; 2], turn: JointAxis::FREE });
        joint.rotations = JointPlacement::Local(default());
        joint.with_anchors(target, grip)
    }

    fn flick(forces: &mut Forces2d, impulse: Vec2, point: Vec2) {
        forces.apply_impulse_at_point(impulse, point);
    }

    fn parts(world: &mut World) -> Vec<(Entity, &'static str)> {
        [list::<Fluid2d>(world, "Fluid"), list::<Explosion2d>(world, "Explosion"), list::<Joint2d>(world, "Joint")]
            .concat()
    }

    fn edit_part(ui: &mut Ui, entity: &mut EntityWorldMut) {
        component::<Fluid2d>(ui, entity);
        component::<Explosion2d>(ui, entity);
        component::<Joint2d>(ui, entity);
    }
}

#[cfg(feature = "3d")]
impl Inspected for engine::Dim3 {
    fn pick(physics: &Physics<Self>, ray: Ray3d) -> Option<(Entity, Vec3)> {
        physics
            .cast_ray(ray.origin, ray.direction, f32::INFINITY, &CastFilter::default())
            .map(|hit| (hit.body, hit.point))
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

    fn parts(world: &mut World) -> Vec<(Entity, &'static str)> {
        let lists = [
            list::<Vehicle3d>(world, "Vehicle"),
            list::<Wheel3d>(world, "Wheel"),
            list::<Ragdoll3d>(world, "Ragdoll"),
            list::<Fluid3d>(world, "Fluid"),
            list::<Explosion3d>(world, "Explosion"),
            list::<Joint3d>(world, "Joint"),
        ];
        lists.concat()
    }

    fn edit_part(ui: &mut Ui, entity: &mut EntityWorldMut) {
        if let Some(VehicleState { speed, gear, rpm, .. }) = entity.get() {
            ui.label(format!("{speed:.1} m/s in gear {gear}, at {rpm:.0} rpm"));
        }
        if let Some(WheelState { load, slip, slip_angle, .. }) = entity.get() {
            ui.label(format!("Bears {load:.0} N, with a slip of {slip:.2} and a slip angle of {slip_angle:.2} rad"));
        }
        component::<Vehicle3d>(ui, entity);
        component::<VehicleControls>(ui, entity);
        component::<Wheel3d>(ui, entity);
        component::<Ragdoll3d>(ui, entity);
        component::<Fluid3d>(ui, entity);
        component::<Explosion3d>(ui, entity);
        component::<Joint3d>(ui, entity);
    }
}

/// Reads the simulation from a panel, which has the whole world.
pub fn read<D: Space, R: Default>(world: &mut World, look: impl FnOnce(&Physics<D>) -> R) -> R {
    SystemState::<Physics<D>>::new(world).get(world).map(|physics| look(&physics)).unwrap_or_default()
}

pub fn name_of(world: &World, entity: Entity) -> String {
    world.get::<Name>(entity).map_or_else(|| format!("entity {entity}"), Name::to_string)
}
