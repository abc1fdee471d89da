//! A rigid body, split by who reads it.
//!
//! [`Body`] is what every step reads: first the state that the step moves, and then what that depends on. What few bodies have
//! is behind pointers, in `record.rs`. What one subsystem keeps is in a table of its own, in `tables.rs`.

mod clearance;
mod extents;
mod fat_box_slack;
mod mass;
mod motion;
mod options;
mod principal_inertia;
mod record;
mod rest;
mod tables;
mod turn_slack;

use std::sync::Arc;

use smallvec::SmallVec;

use super::Colliders;
use crate::base::{ColliderId, PairId, prefetch};
use crate::geometry::sweep::Path;
use crate::math::{Dimension, Linear, Pose, PrecisePoint, Rotation, Spatial, Tensor, invert_or_zero};
pub use clearance::Clearance;
pub use fat_box_slack::FatBoxSlack;
pub use mass::{InverseMass, MassOverride, WorldInverseMass, inverse_or_zero, stand_in};
pub use options::{BodyKind, BodyOptions, Locks};
pub use principal_inertia::{PrincipalInertia, coast};
use record::BodyRecord;
pub use rest::Rest;
pub use tables::{Bodies, BodyTables};
pub use turn_slack::TurnSlack;

/// The solver index of a body that the solver does not advance.
pub const NO_SOLVER_INDEX: u32 = u32::MAX;
/// The cluster of a body that no merged weld holds.
pub const NO_CLUSTER: u32 = u32::MAX;

/// Moments that differ by less than this share are equal, so that the body is spared the gyroscopic terms.
const ISOTROPIC_SPREAD: f32 = 2e-6;

/// A rigid body, as a [`World`](crate::World) holds it.
#[derive(Clone, Debug)]
#[repr(C)] // Keeps what is read most often together at the front.
pub struct Body<D: Dimension> {
    /// The centre of mass.
    pub(crate) center: PrecisePoint<D>,
    pub(crate) velocity: Spatial<D>,
    pub(crate) rotation: D::Rotation,
    /// The shift and turn of this step: predicted, as an [`Self::outline_motion`], until the body has been advanced, and actual
    /// from then on.
    pub(crate) motion: Spatial<D>,
    /// The most that any point of its outline moves in `motion`.
    pub(crate) max_travel: f32,
    /// How far the colliders' cores reach from the centre of mass.
    pub(crate) max_extent: f32,
    /// Half the width of the thinnest collider.
    pub(crate) thickness: f32,
    /// Its place among the bodies that the solver advances.
    pub(crate) solver_index: u32,
    /// The bodies that are welded to it, by their place among the world's clusters.
    pub(crate) cluster: u32,
    /// kg m². What a steady load has had the solver raise its moments of inertia to, as a link of a taut chain.
    pub(crate) least_inertia: f32,
    pub(crate) is_movable: bool,
    pub(crate) has_many_colliders: bool,
    pub(crate) is_spinning_up: bool,
    /// Whether a step has begun with its mass in place. Until then its velocity is that of whatever centre it ends up with.
    pub(crate) has_stepped: bool,
    /// Whether its last step was a free one, with no edit since, so that what its integrator remembers still holds.
    pub(crate) has_flown: bool,
    /// Whether a contact or a joint bore on it as its last step ended, so that it is not in free fall.
    pub(crate) is_held: bool,
    /// Whether it stands for the world in a joint, and is none of the user's.
    pub(crate) is_ground: bool,
    /// Whether it is walked, which then sees to its fall. No contact or joint turns it.
    pub(crate) is_character: bool,
    /// Bodies that have the same share them.
    pub(crate) options: Arc<BodyOptions>,
    pub(crate) mass: InverseMass<D>,
    /// In its own frame, if no turn about it changes its colliders, as for a log or a barrel. Otherwise zero.
    axis_of_symmetry: D::Angular,
    /// The force and torque gathered for this step.
    pub(crate) load: Spatial<D>,
    /// For a body whose moments of inertia differ.
    pub(crate) principal_inertia: Option<Box<PrincipalInertia<D>>>,
    /// What only edits and a few bodies need, out of the way of a step.
    record: Option<Box<BodyRecord<D>>>,
    pub(crate) colliders: SmallVec<[ColliderId; 2]>,
    pub(crate) tag: u64,
}

impl<D: Dimension> Body<D> {
    /// For a pass over bodies in order, which crosses pages too often for the processor's own prefetching.
    #[inline(always)]
    pub(crate) fn prefetch_later(&self) {
        const BODIES_AHEAD: usize = 6;
        prefetch(std::ptr::from_ref(self).wrapping_add(BODIES_AHEAD), std::mem::offset_of!(Self, colliders));
    }

    pub(crate) fn new(options: Arc<BodyOptions>, pose: Pose<D>, tag: u64) -> Self {
        Self {
            center: PrecisePoint::new(pose.position),
            rotation: pose.rotation,
            velocity: Spatial::ZERO,
            motion: Spatial::ZERO,
            max_travel: 0.0,
            max_extent: 0.0,
            axis_of_symmetry: D::Angular::ZERO,
            thickness: f32::MAX,
            solver_index: NO_SOLVER_INDEX,
            load: Spatial::ZERO,
            is_ground: false,
            is_character: false,
            is_held: false,
            cluster: NO_CLUSTER,
            least_inertia: 0.0,
            is_movable: false,
            has_many_colliders: false,
            is_spinning_up: false,
            has_stepped: false,
            has_flown: false,
            mass: InverseMass::IMMOVABLE,
            options,
            tag,
            principal_inertia: None,
            colliders: SmallVec::new(),
            record: None,
        }
    }

    pub(crate) fn ground() -> Self {
        Self { is_ground: true, ..Self::new(Arc::new(BodyKind::Static.into()), Pose::IDENTITY, 0) }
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
        &self.options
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
        invert_or_zero(self.mass.inverse_mass)
    }

    /// Its mass in the form that a step uses. The inverses are zero unless it is dynamic.
    #[inline]
    pub fn inverse_mass(&self) -> &InverseMass<D> {
        &self.mass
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

    /// Its colliders.
    pub fn colliders(&self) -> &[ColliderId] {
        &self.colliders
    }

    pub(crate) fn pairs(&self, colliders: &Colliders<D>) -> impl Iterator<Item = PairId> {
        self.colliders.iter().flat_map(|&id| &colliders[id].pairs).map(|entry| entry.0)
    }

    /// Whether contacts or joints put it in the solver's hands in the last step, and not in its integrator's.
    #[inline]
    pub fn is_constrained(&self) -> bool {
        self.solver_index != NO_SOLVER_INDEX
    }

    #[inline(always)]
    pub(crate) fn origin(&self) -> PrecisePoint<D> {
        if self.mass.center == D::Vector::ZERO {
            self.center
        } else {
            self.center + self.rotation.rotate(-self.mass.center)
        }
    }

    /// The path of its frame through `motion`, with its centre of mass starting at `center`.
    #[inline(always)]
    pub(crate) fn path(&self, center: D::Vector, motion: Spatial<D>) -> Path<D> {
        let is_centered = self.mass.center == D::Vector::ZERO;
        let pivot_offset = if is_centered { D::Vector::ZERO } else { self.rotation.rotate(-self.mass.center) };
        Path {
            start: Pose::new(center + pivot_offset, self.rotation),
            pivot_offset,
            shift: motion.linear,
            turn: motion.angular,
        }
    }

    #[inline(always)]
    pub(crate) fn is_isotropic(&self) -> bool {
        let tensor = self.mass.inverse_inertia;
        D::AXES == 2 || tensor == D::Inertia::diagonal(D::Angular::splat(tensor.entry(0, 0)))
    }

    /// Whether both are in one cluster.
    #[inline(always)]
    pub(crate) fn is_welded_to(&self, other: &Self) -> bool {
        self.cluster != NO_CLUSTER && self.cluster == other.cluster
    }

    /// Whether a torque about any axis turns it.
    #[inline]
    pub(crate) fn turns_freely(&self) -> bool {
        self.principal_inertia.is_some() || self.is_isotropic() && self.mass.inverse_inertia.entry(0, 0) > 0.0
    }

    /// What rates of decay of its velocity and its spin come to for the whole of a cluster that it is in.
    pub(crate) fn rates_within(&self, carrier: &Self, [linear, angular]: [f32; 2]) -> [f32; 2] {
        let orbital = D::Inertia::of_point(self.center - carrier.center).trace() * self.mass();
        let turning = (angular * self.world_inertia().trace() + linear * orbital) / carrier.world_inertia().trace();
        [linear * self.mass() * carrier.mass.inverse_mass, turning]
    }

    #[inline]
    pub(crate) fn angular_momentum_at(&self, rotation: D::Rotation, spin: D::Angular) -> D::Angular {
        match &self.principal_inertia {
            Some(principal_inertia) => principal_inertia.momentum(rotation, spin),
            None if self.is_isotropic() => spin * invert_or_zero(self.mass.inverse_inertia.entry(0, 0)),
            None => rotation.rotate_tensor(inverse_or_zero::<D>(self.mass.inverse_inertia)).apply(spin),
        }
    }

    pub(crate) fn world_inertia(&self) -> D::Inertia {
        match &self.principal_inertia {
            Some(principal_inertia) => principal_inertia.inertia(self.rotation),
            None if self.is_isotropic() => {
                D::Inertia::diagonal(D::Angular::splat(invert_or_zero(self.mass.inverse_inertia.entry(0, 0))))
            }
            None => self.rotation.rotate_tensor(inverse_or_zero::<D>(self.mass.inverse_inertia)),
        }
    }

    #[inline(always)]
    pub(crate) fn linear_inverse_mass(&self) -> D::Vector {
        self.options.locks.freedom::<D>().linear * self.mass.inverse_mass
    }

    /// How it answers an impulse when it is turned by `rotation`.
    #[inline(always)]
    pub(crate) fn world_inverse_mass_at(&self, rotation: D::Rotation) -> WorldInverseMass<D> {
        let tensor = self.mass.inverse_inertia;
        let mut world_inverse_mass = WorldInverseMass {
            linear: self.linear_inverse_mass(),
            angular: if self.is_isotropic() { tensor } else { rotation.rotate_tensor(tensor) },
        };
        if self.options.locks != Locks::default() {
            world_inverse_mass.lock(self.options.locks.freedom());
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
        let scale = if (self.mass.inverse_mass > 0.0) & !self.is_character { self.options.gravity_scale } else { 0.0 };
        let free = gravity * scale + self.load.linear * self.mass.inverse_mass;
        self.options.locks.applied_to(Spatial::<D>::new(free, D::Angular::ZERO)).linear
    }

    /// Leaves the origin where it is, and the body's rigid motion as it is.
    pub(crate) fn set_mass(&mut self, mut mass: InverseMass<D>) {
        if self.options.kind != BodyKind::Dynamic {
            mass = InverseMass { center: mass.center, ..InverseMass::IMMOVABLE };
        }
        if self.is_character {
            mass.inverse_inertia = D::Inertia::NIL;
        }
        let moments = mass.inverse_inertia.principal().1;
        if moments.greatest() - moments.least() <= ISOTROPIC_SPREAD * moments.greatest() {
            mass.inverse_inertia = D::Inertia::diagonal(D::Angular::splat(mass.inverse_inertia.entry(0, 0)));
        }
        self.keep_rigid_motion(&mass);
        self.center = self.origin() + self.rotation.rotate(mass.center);
        self.mass = mass;
        self.is_movable = mass.inverse_mass > 0.0 || mass.inverse_inertia != D::Inertia::NIL;
        let tumbles = !self.is_isotropic()
            && !self.options.locks.holds_rotation()
            && moments.least() > mass::MOMENT_ROUNDING * moments.greatest();
        match (&mut self.principal_inertia, tumbles.then(|| PrincipalInertia::new(mass.inverse_inertia))) {
            (Some(old), Some(new)) => **old = new,
            (old, new) => *old = new.map(Box::new),
        }
    }
}
