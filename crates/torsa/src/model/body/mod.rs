//! A rigid body, split as in Box2D by who reads and writes it.
//!
//! [`Body`] is the hot state, which a step moves. What a step only reads is in a design that like bodies share (`design.rs`).
//! What few bodies have is in a cold record (`record.rs`). What one subsystem keeps is in a table of its own (`tables.rs`).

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
/// The cluster of a body that no merged weld holds.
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
    /// The shift and turn of this step: predicted, without any turn about its axis of symmetry, until the body has been advanced, and actual
    /// from then on.
    pub(crate) motion: Spatial<D>,
    /// The most that any point of its outline moves in `motion`.
    pub(crate) max_travel: f32,
    /// The most that any point of its outline ended its last step from where it was predicted to. Zero unless it `is_held`, or
    /// was held back.
    pub(crate) deviation: f32,
    /// Its place among the bodies that the solver advances.
    pub(crate) solver_index: u32,
    /// The bodies that are welded to it, by their place among the world's clusters.
    pub(crate) cluster: u32,
    pub(crate) is_spinning_up: bool,
    /// Whether a step has begun with its mass in place. Until then its velocity is that of whatever centre it ends up with.
    pub(crate) has_stepped: bool,
    /// Whether its last step was a free one, with no edit since, so that what its integrator remembers still holds.
    pub(crate) has_flown: bool,
    /// Whether a contact or a joint bore on it as its last step ended, so that it is not in free fall.
    pub(crate) is_held: bool,
    /// The force and torque gathered for this step.
    pub(crate) load: Spatial<D>,
    /// A body that has several lists them in its record.
    only_collider: Option<ColliderId>,
    record: Option<Box<BodyRecord<D>>>,
    pub(crate) tag: u64,
}

impl<D: Dimension> Body<D> {
    /// How much of it the narrow phase reads.
    pub(crate) const HOT_BYTES: usize = std::mem::offset_of!(Self, is_spinning_up);

    /// For a pass over bodies in order, so many `lanes` at a time, which crosses pages too often for the processor's own prefetching.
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

    /// The number that it was added with.
    #[inline]
    #[doc(alias = "user_data")]
    pub fn tag(&self) -> u64 {
        self.tag
    }

    /// How it behaves.
    #[inline]
    pub fn options(&self) -> &BodyOptions {
        &self.design.options
    }

    /// The world pose of its origin.
    #[inline]
    pub fn pose(&self) -> Pose<D> {
        Pose::new(self.origin().rounded(), self.rotation)
    }

    /// m. The world position of its origin, in double precision.
    #[inline]
    pub fn precise_position(&self) -> D::PreciseVector {
        self.origin().exact()
    }

    /// m. Its centre of mass, in the world.
    #[inline]
    pub fn center_of_mass(&self) -> D::Vector {
        self.center.rounded()
    }

    /// m/s, of its centre of mass.
    #[inline]
    pub fn velocity(&self) -> D::Vector {
        self.velocity.linear
    }

    /// rad/s, about the world's axes.
    #[inline]
    pub fn angular_velocity(&self) -> D::Angular {
        self.velocity.angular
    }

    /// m/s, of the point of the body that is at the world point `point`.
    pub fn velocity_at(&self, point: D::Vector) -> D::Vector {
        self.velocity.at_arm(PrecisePoint::new(point) - self.center)
    }

    /// kg. Zero if nothing can move it, as for a static or a kinematic body.
    #[inline]
    pub fn mass(&self) -> f32 {
        invert_or_zero(self.design.mass.inverse_mass)
    }

    /// Its mass in the form that a step uses. The inverses are zero unless it is dynamic.
    #[inline]
    pub fn inverse_mass(&self) -> &InverseMass<D> {
        &self.design.mass
    }

    /// kg m/s. Zero for an immovable body.
    #[inline]
    pub fn momentum(&self) -> D::Vector {
        self.velocity.linear * self.mass()
    }

    /// kg m²/s, about its centre of mass. Zero for an immovable body.
    #[inline]
    pub fn angular_momentum(&self) -> D::Angular {
        self.angular_momentum_at(self.rotation, self.velocity.angular)
    }

    /// J, linear plus rotational. Zero for an immovable body.
    #[inline]
    pub fn kinetic_energy(&self) -> f32 {
        0.5 * Spatial::new(self.momentum(), self.angular_momentum()).dot(&self.velocity)
    }

    pub(crate) fn pairs(&self, colliders: &Colliders<D>) -> impl Iterator<Item = PairId> {
        self.colliders().iter().flat_map(|&id| &colliders[id].pairs).map(|entry| entry.0)
    }

    /// Whether contacts or joints put it in the solver's hands in the last step, and not in its integrator's.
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

    /// The path of its frame through `motion`, with its centre of mass starting at `center`.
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

    /// Whether both are in one cluster.
    #[inline(always)]
    pub(crate) fn is_welded_to(&self, other: &Self) -> bool {
        self.cluster != NO_CLUSTER && self.cluster == other.cluster
    }

    /// What rates of decay of its velocity and its spin come to for the whole of a cluster that it is in.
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

    /// How it answers an impulse when it is turned by `rotation`.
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

    /// From gravity and the gathered force, which stay the same for a whole step.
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
