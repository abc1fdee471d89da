//! A rigid body, split as in Box2D by who reads and writes it.
//!
//! [`Body`] is the hot state, which a step changes. Data that a step only reads is in a design that identical bodies
//! share (`design.rs`). Data that few bodies have is in a cold record (`record.rs`). Data that only one subsystem uses
//! is in a table of its own (`tables.rs`).

mod clearance;
mod design;
mod fat_box_slack;
mod mass;
mod motion;
mod options;
mod principal_inertia;
mod record;
mod rest;
mod spin_memory;
mod tables;
mod turn_slack;

use std::sync::Arc;

use super::Colliders;
use crate::base::{ColliderId, PairId, prefetch};
use crate::geometry::sweep::Path;
use crate::math::{Dimension, Linear, Pose, PrecisePoint, Rotation, Spatial, Tensor, invert_or_zero};
pub use clearance::Clearance;
pub use design::BodyDesign;
pub use fat_box_slack::FatBoxSlack;
pub use mass::{InverseMass, MassOverride, WorldInverseMass, inverse_or_zero, stand_in};
pub use options::{BodyKind, BodyOptions, Locks};
pub use principal_inertia::{PrincipalInertia, coast};
use record::BodyRecord;
pub use rest::Rest;
pub use spin_memory::SpinMemory;
pub use tables::{Bodies, BodyTables};
pub use turn_slack::TurnSlack;

/// The solver index of a body that the solver does not advance.
pub const NO_SOLVER_INDEX: u32 = u32::MAX;
/// The cluster index of a body that has no merged weld.
pub const NO_CLUSTER: u32 = u32::MAX;

/// A rigid body, as a [`World`](crate::World) holds it.
#[derive(Clone, Debug)]
#[repr(C)] // Keeps what the narrow phase reads together at the front.
pub struct Body<D: Dimension> {
    /// The centre of mass.
    pub(crate) center: PrecisePoint<D>,
    pub(crate) design: Arc<BodyDesign<D>>,
    pub(crate) rotation: D::Rotation,
    pub(crate) velocity: Spatial<D>,
    /// The translation and rotation of this step. Until the body has been advanced, this is a prediction that omits any
    /// rotation about the axis of symmetry. After that it is the actual motion.
    pub(crate) motion: Spatial<D>,
    /// The greatest distance that any point of the body's outline moves in `motion`.
    pub(crate) max_travel: f32,
    /// The greatest distance of any point of the outline from its predicted position, at the end of the last step. It
    /// is zero unless the body `is_held`, or was held back.
    pub(crate) deviation: f32,
    /// The body's index among the bodies that the solver advances.
    pub(crate) solver_index: u32,
    /// The index of the cluster of welded bodies that this body belongs to.
    pub(crate) cluster: u32,
    pub(crate) is_spinning_up: bool,
    /// Whether a step has begun with the body's mass in place.
    /// Until then, its velocity applies to whichever centre of mass it ends up with.
    pub(crate) has_stepped: bool,
    /// Whether the last step was in free flight, with no edit since, so that the integrator's saved state is valid.
    pub(crate) has_flown: bool,
    /// Whether a contact or a joint acted on the body as its last step ended, so that it is not in free fall.
    pub(crate) is_held: bool,
    /// The force and torque accumulated for this step.
    pub(crate) load: Spatial<D>,
    /// The collider of a body that has exactly one. A body with several lists them in its record.
    only_collider: Option<ColliderId>,
    record: Option<Box<BodyRecord<D>>>,
    pub(crate) tag: u64,
}

impl<D: Dimension> Body<D> {
    /// The number of leading bytes that the narrow phase reads.
    pub(crate) const HOT_BYTES: usize = std::mem::offset_of!(Self, is_spinning_up);

    /// Prefetches a later body, in a pass that takes bodies in order, `lanes` at a time. Such a pass crosses pages too
    /// often for the processor's own prefetcher.
    #[inline(always)]
    pub(crate) fn prefetch_later(&self, lanes: usize) {
        const BODIES_AHEAD: usize = 6;
        prefetch(
            std::ptr::from_ref(self).wrapping_add(BODIES_AHEAD.max(lanes)),
            std::mem::offset_of!(Self, only_collider),
        );
    }

    pub(crate) fn new(design: Arc<BodyDesign<D>>, pose: Pose<D>, tag: u64) -> Self {
        Self {
            center: PrecisePoint::new(pose.position),
            design,
            rotation: pose.rotation,
            velocity: Spatial::ZERO,
            motion: Spatial::ZERO,
            max_travel: 0.0,
            deviation: 0.0,
            solver_index: NO_SOLVER_INDEX,
            cluster: NO_CLUSTER,
            is_spinning_up: false,
            has_stepped: false,
            has_flown: false,
            is_held: false,
            load: Spatial::ZERO,
            only_collider: None,
            record: None,
            tag,
        }
    }

    /// The user's tag, which was given when the body was added.
    #[inline]
    #[doc(alias = "user_data")]
    pub fn tag(&self) -> u64 {
        self.tag
    }

    /// The body's options.
    #[inline]
    pub fn options(&self) -> &BodyOptions {
        &self.design.options
    }

    /// The pose of the body's origin in the world.
    #[inline]
    pub fn pose(&self) -> Pose<D> {
        Pose::new(self.origin().rounded(), self.rotation)
    }

    /// The position of the body's origin in the world, in m and in double precision.
    #[inline]
    pub fn precise_position(&self) -> D::PreciseVector {
        self.origin().exact()
    }

    /// The centre of mass in the world, in m.
    #[inline]
    pub fn center_of_mass(&self) -> D::Vector {
        self.center.rounded()
    }

    /// The velocity of the centre of mass, in m/s.
    #[inline]
    pub fn velocity(&self) -> D::Vector {
        self.velocity.linear
    }

    /// The angular velocity about the world's axes, in rad/s.
    #[inline]
    pub fn angular_velocity(&self) -> D::Angular {
        self.velocity.angular
    }

    /// The velocity of the body at the world point `point`, in m/s.
    pub fn velocity_at(&self, point: D::Vector) -> D::Vector {
        self.velocity.at_arm(PrecisePoint::new(point) - self.center)
    }

    /// The mass, in kg. It is zero for an immovable body, such as a static or a kinematic one.
    #[inline]
    pub fn mass(&self) -> f32 {
        invert_or_zero(self.design.mass.inverse_mass)
    }

    /// The inverse mass properties, as a step uses them. The inverses are zero unless the body is dynamic.
    #[inline]
    pub fn inverse_mass(&self) -> &InverseMass<D> {
        &self.design.mass
    }

    /// The linear momentum, in kg m/s. It is zero for an immovable body.
    #[inline]
    pub fn momentum(&self) -> D::Vector {
        self.velocity.linear * self.mass()
    }

    /// The angular momentum about the centre of mass, in kg m²/s. It is zero for an immovable body.
    #[inline]
    pub fn angular_momentum(&self) -> D::Angular {
        self.angular_momentum_at(self.rotation, self.velocity.angular)
    }

    /// The linear plus rotational kinetic energy, in J. It is zero for an immovable body.
    #[inline]
    pub fn kinetic_energy(&self) -> f32 {
        0.5 * Spatial::new(self.momentum(), self.angular_momentum()).dot(&self.velocity)
    }

    pub(crate) fn pairs(&self, colliders: &Colliders<D>) -> impl Iterator<Item = PairId> {
        self.colliders().iter().flat_map(|&id| &colliders[id].pairs).map(|entry| entry.0)
    }

    /// Whether contacts or joints made the solver, and not the body's integrator, advance it in the last step.
    #[inline]
    pub fn is_constrained(&self) -> bool {
        self.solver_index != NO_SOLVER_INDEX
    }

    #[inline(always)]
    pub(crate) fn origin(&self) -> PrecisePoint<D> {
        if self.design.mass.center == D::Vector::ZERO {
            self.center
        } else {
            self.center + self.rotation.rotate(-self.design.mass.center)
        }
    }

    /// The path of the body's frame through `motion`, with its centre of mass starting at `center`.
    #[inline(always)]
    pub(crate) fn path(&self, center: D::Vector, motion: Spatial<D>) -> Path<D> {
        let is_centered = self.design.mass.center == D::Vector::ZERO;
        let pivot_offset = if is_centered { D::Vector::ZERO } else { self.rotation.rotate(-self.design.mass.center) };
        Path {
            start: Pose::new(center + pivot_offset, self.rotation),
            pivot_offset,
            shift: motion.linear,
            turn: motion.angular,
        }
    }

    /// Whether both bodies are in the same cluster.
    #[inline(always)]
    pub(crate) fn is_welded_to(&self, other: &Self) -> bool {
        self.cluster != NO_CLUSTER && self.cluster == other.cluster
    }

    /// Converts this body's linear and angular damping rates to the equivalent rates for its whole cluster, `carrier`.
    pub(crate) fn rates_within(&self, carrier: &Self, [linear, angular]: [f32; 2]) -> [f32; 2] {
        let orbital = D::Inertia::of_point(self.center - carrier.center).trace() * self.mass();
        let turning = (angular * self.world_inertia().trace() + linear * orbital) / carrier.world_inertia().trace();
        [linear * self.mass() * carrier.design.mass.inverse_mass, turning]
    }

    #[inline]
    pub(crate) fn angular_momentum_at(&self, rotation: D::Rotation, spin: D::Angular) -> D::Angular {
        match &self.design.principal_inertia {
            Some(principal_inertia) => principal_inertia.momentum(rotation, spin),
            None if self.design.is_isotropic() => spin * invert_or_zero(self.design.mass.inverse_inertia.entry(0, 0)),
            None => rotation.rotate_tensor(inverse_or_zero::<D>(self.design.mass.inverse_inertia)).apply(spin),
        }
    }

    pub(crate) fn world_inertia(&self) -> D::Inertia {
        match &self.design.principal_inertia {
            Some(principal_inertia) => principal_inertia.inertia(self.rotation),
            None if self.design.is_isotropic() => {
                D::Inertia::diagonal(D::Angular::splat(invert_or_zero(self.design.mass.inverse_inertia.entry(0, 0))))
            }
            None => self.rotation.rotate_tensor(inverse_or_zero::<D>(self.design.mass.inverse_inertia)),
        }
    }

    /// The inverse mass and inertia along the world's axes, when the body has the given `rotation`.
    #[inline(always)]
    pub(crate) fn world_inverse_mass_at(&self, rotation: D::Rotation) -> WorldInverseMass<D> {
        let tensor = self.design.mass.inverse_inertia;
        let mut world_inverse_mass = WorldInverseMass {
            linear: self.design.linear_inverse_mass(),
            angular: if self.design.is_isotropic() { tensor } else { rotation.rotate_tensor(tensor) },
        };
        if self.design.options.locks != Locks::default() {
            world_inverse_mass.lock(self.design.options.locks.freedom());
        }
        world_inverse_mass
    }

    #[inline(always)]
    pub(crate) fn world_inverse_mass(&self) -> WorldInverseMass<D> {
        self.world_inverse_mass_at(self.rotation)
    }

    /// The acceleration from gravity and the accumulated force, which are constant through a step.
    #[inline(always)]
    pub(crate) fn steady_acceleration(&self, gravity: D::Vector) -> D::Vector {
        let scale = if (self.design.mass.inverse_mass > 0.0) & !self.design.is_character {
            self.design.options.gravity_scale
        } else {
            0.0
        };
        let free = gravity * scale + self.load.linear * self.design.mass.inverse_mass;
        self.design.options.locks.applied_to(Spatial::<D>::new(free, D::Angular::ZERO)).linear
    }
}
