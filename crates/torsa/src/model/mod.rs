//! Bodies, colliders, joints, fields and settings: the data that a step works on.

mod body;
mod collider;
mod collider_design;
mod damping;
mod field;
mod inner_balls;
mod integrator;
mod joint;
mod material;
mod part_materials;
mod resistance;
mod settings;
mod shared;
mod weight_fractions;

use crate::base::{Arena, BodyId, ColliderId, JointId, PairId};
use crate::geometry::SweptShape;
use crate::geometry::sweep::Path;
use crate::math::{Dimension, Linear, Pose, PrecisePoint, Rotation};
pub use body::{
    Bodies, Body, BodyDesign, BodyKind, BodyOptions, BodyTables, Clearance, FatBoxSlack, InverseMass, Locks,
    MassOverride, NO_CLUSTER, NO_SOLVER_INDEX, PrincipalInertia, Rest, SpinMemory, TurnSlack, WorldInverseMass, coast,
    stand_in,
};
pub use collider::{Collider, ColliderOptions, Layers, TreeKind};
pub use collider_design::ColliderDesign;
pub use damping::Damping;
pub use field::{FieldSample, Fields, ForceField, Load};
pub use inner_balls::{INNER_RADIUS_FRACTION, InnerBall};
pub use integrator::Integrator;
pub use joint::{
    BallMotor, Coordinate, Joint, JointAxis, JointKind, JointMotor, JointOptions, JointPath, JointRow, JointSpring,
    Machine, Moved, PULLEY_STOP_FRACTION, PathPlace, Role, RowSet, SpringLaw, StoredSpring, worst_overloads,
};
pub use material::{Coefficients, CombineRule, Material};
pub use part_materials::PartMaterials;
pub use resistance::{Resistance, Resistances};
pub use settings::{Settings, SpinSubsteps};
pub use shared::Shared;
pub use weight_fractions::weight_fractions;

pub type Colliders<D> = Arena<ColliderId, Collider<D>>;
pub type Joints<D> = Arena<JointId, Joint<D>>;

/// All that a user has put into a world.
#[derive(Clone)]
pub struct Model<D: Dimension> {
    pub settings: Settings<D>,
    pub bodies: Bodies<D>,
    pub colliders: Colliders<D>,
    pub joints: Joints<D>,
    /// The joints that have a [`Machine`], in order.
    machines: Vec<JointId>,
    pub fields: Fields<D>,
    /// The static body that stands for the world in a joint, until a shift of the origin gives that one of its own.
    pub ground: BodyId,
}

/// The start time and the length of a step, in s.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub time: f64,
    pub dt: f32,
}

impl<D: Dimension> Default for Model<D> {
    fn default() -> Self {
        let mut bodies = Bodies::default();
        Self {
            ground: bodies.insert(Body::ground()),
            bodies,
            settings: Settings::default(),
            colliders: Colliders::default(),
            joints: Joints::default(),
            machines: Vec::new(),
            fields: Fields::default(),
        }
    }
}

impl<D: Dimension> Model<D> {
    pub fn pair_of(&self, ids: [ColliderId; 2]) -> Option<PairId> {
        let [a, b] = ids.map(|id| &self.colliders[id].pairs);
        let (list, other) = if a.len() <= b.len() { (a, ids[1]) } else { (b, ids[0]) };
        list.iter().find(|entry| entry.1 == other.into()).map(|entry| entry.0)
    }

    pub fn pairs_of(&self, body: BodyId) -> impl Iterator<Item = PairId> {
        self.bodies[body].pairs(&self.colliders)
    }

    /// Whether two colliders can push or sense each other.
    pub fn can_meet(&self, a: &Collider<D>, b: &Collider<D>) -> bool {
        let can_yield = || [a, b].iter().any(|it| self.bodies[it.body].design.is_movable);
        self.can_touch(a, b) && (a.options.sensor || b.options.sensor || can_yield())
    }

    /// Whether two colliders can have contact events.
    /// Colliders of immovable bodies pass through each other, but still have events.
    pub fn can_touch(&self, a: &Collider<D>, b: &Collider<D>) -> bool {
        if a.body == b.body || !a.options.layers.meets(b.options.layers) {
            return false;
        }
        if a.options.sensor || b.options.sensor {
            return true;
        }
        let (first, second) = (&self.bodies[a.body], &self.bodies[b.body]);
        let joints = if first.joints().len() <= second.joints().len() { first.joints() } else { second.joints() };
        !joints.iter().any(|&id| self.joints[id].keeps_apart([a.body, b.body]))
    }

    /// Whether `other` is in the way of a character's collider.
    /// Even a kinematic character is stopped by what is immovable.
    pub fn blocks(&self, own: &Collider<D>, other: &Collider<D>) -> bool {
        !other.options.sensor && self.can_touch(own, other)
    }

    /// A collider as a stationary swept shape, measured from `origin`.
    pub fn standing<'a>(&self, collider: &'a Collider<D>, origin: PrecisePoint<D>) -> SweptShape<'a, D> {
        let pose = collider.pose_from(origin, &self.bodies[collider.body]);
        SweptShape { shape: &collider.options.shape, path: Path::straight(pose, D::Vector::ZERO) }
    }

    /// A collider's sweep through the last `fraction` of this step, measured from `origin`.
    pub fn trail(&self, id: ColliderId, origin: PrecisePoint<D>, fraction: f32) -> SweptShape<'_, D> {
        let collider = &self.colliders[id];
        let body = &self.bodies[self.colliders[id].body];
        SweptShape {
            shape: &collider.options.shape,
            path: collider.path(body, body.center - origin, body.motion).rewound(fraction),
        }
    }

    /// A collider's pose in the world.
    pub fn pose_of(&self, collider: &Collider<D>) -> Pose<D> {
        collider.pose_from(PrecisePoint::default(), &self.bodies[collider.body])
    }

    /// Both ends of each joint that constrains a body. A joint that only keeps two bodies from colliding is left out.
    pub fn constrained_to(&self, id: BodyId) -> impl Iterator<Item = BodyId> {
        let joints = self.bodies[id].joints().iter().map(|&joint| &self.joints[joint]);
        joints.filter(|joint| joint.has_constraints()).flat_map(|joint| joint.bodies)
    }

    pub fn is_either_awake(&self, bodies: [BodyId; 2]) -> bool {
        bodies.iter().any(|&id| self.bodies.is_awake(id))
    }

    pub fn validate(&self) -> Result<(), String> {
        for (id, body) in self.bodies.iter() {
            ensure!(body.center.rounded().all_finite() && body.velocity.dot(&body.velocity).is_finite(), id);
            ensure!((body.rotation.norm() - 1.0).abs() < 1e-3, id);
            ensure!(self.bodies.is_awake(id) || body.velocity == Default::default(), id);
            for (&collider, place) in body.colliders().iter().zip(0..) {
                ensure!(
                    self.colliders.get(collider).is_some_and(|own| (own.body, own.place) == (id, place)),
                    id,
                    collider
                );
            }
            for &joint in body.joints() {
                ensure!(self.joints.get(joint).is_some_and(|joint| joint.bodies.contains(&id)), id, joint);
                ensure!(self.joints.is_awake(joint) || !self.bodies.is_awake(id), id, joint);
            }
        }
        for (id, collider) in self.colliders.iter() {
            ensure!(self.bodies.get(collider.body).is_some_and(|body| body.colliders().contains(&id)), id);
        }
        Ok(())
    }
}
