//! A rigid body.

use std::ops::BitOr;

use smallvec::SmallVec;

use crate::collision::{Clearance, Leeway};
use crate::dynamics::{Damping, Integrator, Memory, Tumbler};
use crate::error::{self, Checked};
use crate::geometry::sweep::Path;
use crate::mass::{InverseMass, MassOverride, MassProperties, inverse_or_zero};
use crate::math::{Dimension, Linear, Place, Pose, Rotation, Spatial, Tensor, invert_or_zero};
use crate::roster::{ColliderId, FieldId, JointId};
use crate::tuning::{LARGEST_INPUT, SINK_SHARE};

/// What moves a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum BodyKind {
    /// Forces, contacts and joints.
    #[default]
    Dynamic,
    /// Nothing.
    Static,
    /// Its own velocity, whatever is in the way.
    Kinematic,
}

/// World axes that a body may not move along or turn about. Combine them with `|`. The plane turns about z.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Locks(u8);

impl Locks {
    /// Locks the world axes, x, y and z, that are `true`.
    pub const fn new(translation: [bool; 3], rotation: [bool; 3]) -> Self {
        const fn bits([x, y, z]: [bool; 3]) -> u8 {
            x as u8 | (y as u8) << 1 | (z as u8) << 2
        }
        Self(bits(translation) | bits(rotation) << 3)
    }

    /// Which of x, y and z it locks movement along.
    pub fn translation(self) -> [bool; 3] {
        [0, 1, 2].map(|bit| self.0 >> bit & 1 == 1)
    }

    /// Which of x, y and z it locks turning about.
    pub fn rotation(self) -> [bool; 3] {
        Self(self.0 >> 3).translation()
    }

    /// 1 for each free axis and 0 for each locked one.
    #[inline(always)]
    fn freedom<D: Dimension>(self) -> Spatial<D> {
        let free = |bit: usize| f32::from(!self.0 >> bit & 1);
        Spatial::new(D::Vector::from_fn(free), D::Angular::from_fn(|i| free(6 - D::Angular::LEN + i)))
    }

    #[inline(always)]
    pub(crate) fn applied_to<D: Dimension>(self, motion: Spatial<D>) -> Spatial<D> {
        if self == Self::default() {
            return motion;
        }
        let free = self.freedom::<D>();
        Spatial::new(motion.linear * free.linear, motion.angular * free.angular)
    }

    #[inline(always)]
    fn holds_rotation(self) -> bool {
        self.0 >> 3 != 0
    }
}

impl BitOr for Locks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// How a body behaves. Start from [`BodyOptions::default`], or from a [`BodyKind`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BodyOptions {
    /// What moves it.
    pub kind: BodyKind,
    /// Multiplies the world's gravity.
    pub gravity_scale: f32,
    /// In place of the world's.
    pub damping: Option<Damping>,
    /// rad/s, in place of the world's.
    pub max_angular_speed: Option<f32>,
    /// In place of the world's.
    pub integrator: Option<Integrator>,
    /// The axes that a dynamic body may not move along or turn about.
    pub locks: Locks,
    /// Whether it is swept against moving bodies, as every fast body is against static ones.
    pub bullet: bool,
    /// Whether it may sleep.
    pub can_sleep: bool,
    /// Whether it falls through one-way colliders.
    pub drops_through: bool,
}

impl Default for BodyOptions {
    fn default() -> Self {
        BodyKind::default().into()
    }
}

impl From<BodyKind> for BodyOptions {
    fn from(kind: BodyKind) -> Self {
        Self {
            kind,
            gravity_scale: 1.0,
            damping: None,
            max_angular_speed: None,
            integrator: None,
            locks: Locks::default(),
            bullet: false,
            can_sleep: true,
            drops_through: false,
        }
    }
}

impl BodyOptions {
    pub(crate) fn check(&self) -> Checked {
        error::finite("gravity scale", self.gravity_scale)?;
        self.damping.map_or(Ok(()), |damping| damping.check())?;
        self.max_angular_speed.map_or(Ok(()), |speed| error::limit("maximum angular speed", speed))
    }
}

/// The seat of a body that the solver does not advance.
pub const NO_SEAT: u32 = u32::MAX;

/// A rigid body, as a [`World`](crate::World) holds it.
#[derive(Clone, Debug)]
#[repr(C)] // Keeps what every step reads together at the front.
pub struct Body<D: Dimension> {
    /// The centre of mass.
    pub(crate) center: Place<D>,
    pub(crate) rotation: D::Rotation,
    pub(crate) velocity: Spatial<D>,
    /// The shift and turn of this step: foreseen until the body has been advanced, and actual from then on.
    pub(crate) motion: Spatial<D>,
    /// The most that any point moves in `motion`.
    pub(crate) stride: f32,
    /// From where `motion` ends.
    pub(crate) leeway: Leeway<D>,
    /// How far the colliders' cores reach from the centre of mass.
    pub(crate) reach: f32,
    /// Half the width of the thinnest collider.
    pub(crate) thickness: f32,
    /// Its place among the bodies that the solver advances.
    pub(crate) seat: u32,
    pub(crate) is_movable: bool,
    pub(crate) is_spinning_up: bool,
    /// Whether an integrator may have left something in its tumbler or its links.
    pub(crate) has_flown: bool,
    /// In the last step that it was constrained in.
    pub(crate) was_solved_directly: bool,
    pub(crate) mass: InverseMass<D>,
    /// The force and torque gathered for this step.
    pub(crate) load: Spatial<D>,
    /// What damping is yet to take from the velocity in this step.
    pub(crate) decay: Spatial<D>,
    /// The share of this step that had passed at the body's last bounce.
    pub(crate) bounced_at: Option<f32>,
    /// s, and the speed when that rest began.
    pub(crate) rest_time: f32,
    pub(crate) rest_speed: f32,
    /// The substeps that its island's load has lately called for.
    pub(crate) substep_demand: f32,
    pub(crate) clearance: Clearance<D>,
    pub(crate) options: BodyOptions,
    pub(crate) tag: u64,
    /// For a body whose moments of inertia differ.
    pub(crate) tumbler: Option<Box<Tumbler<D>>>,
    pub(crate) colliders: SmallVec<[ColliderId; 2]>,
    pub(crate) links: Option<Box<Links<D>>>,
    /// Of the colliders.
    pub(crate) found_mass: MassProperties<D>,
}

/// What few bodies have.
#[derive(Clone, Debug, Default)]
pub struct Links<D: Dimension> {
    pub joints: Vec<JointId>,
    pub fields: Vec<FieldId>,
    pub mass_override: MassOverride<D>,
    pub memory: Option<Memory<D>>,
    /// kg m². What the direct solver last raised its moments of inertia to.
    pub least_inertia: f32,
    /// J. Its share of how far its island's energy stands above the lowest so far, in the direct solver.
    pub excess_energy: f32,
}

impl<D: Dimension> Body<D> {
    pub(crate) fn new(options: BodyOptions, pose: Pose<D>, tag: u64) -> Self {
        Self {
            center: Place::new(pose.position),
            rotation: pose.rotation,
            velocity: Spatial::ZERO,
            motion: Spatial::ZERO,
            stride: 0.0,
            leeway: Leeway::unknown(),
            reach: 0.0,
            thickness: f32::MAX,
            seat: NO_SEAT,
            load: Spatial::ZERO,
            decay: Spatial::ZERO,
            bounced_at: None,
            rest_time: 0.0,
            rest_speed: 0.0,
            substep_demand: 0.0,
            was_solved_directly: false,
            clearance: Clearance::new(Place::new(pose.position), pose.rotation),
            is_movable: false,
            is_spinning_up: false,
            has_flown: false,
            mass: InverseMass::IMMOVABLE,
            options,
            tag,
            tumbler: None,
            colliders: SmallVec::new(),
            links: None,
            found_mass: MassProperties::NOTHING,
        }
    }

    /// The number that it was added with.
    #[inline]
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
        self.velocity.at_arm(Place::new(point) - self.center)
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

    /// What takes the place of the mass that its colliders give it.
    pub fn mass_override(&self) -> MassOverride<D> {
        self.links.as_ref().map(|links| links.mass_override).unwrap_or_default()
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

    /// Its joints.
    #[inline]
    pub fn joints(&self) -> &[JointId] {
        self.links.as_ref().map_or(&[], |links| &links.joints)
    }

    /// Whether contacts or joints put it in the solver's hands in the last step, and not in its integrator's.
    #[inline]
    pub fn is_constrained(&self) -> bool {
        self.seat != NO_SEAT
    }

    #[inline]
    pub(crate) fn fields(&self) -> &[FieldId] {
        self.links.as_ref().map_or(&[], |links| &links.fields)
    }

    pub(crate) fn links_mut(&mut self) -> &mut Links<D> {
        self.links.get_or_insert_default()
    }

    #[inline(always)]
    pub(crate) fn origin(&self) -> Place<D> {
        if self.mass.center == D::Vector::ZERO {
            self.center
        } else {
            self.center + self.rotation.rotate(-self.mass.center)
        }
    }

    /// The path of its frame through `motion`, with its centre of mass starting at `center`.
    #[inline(always)]
    pub(crate) fn path(&self, center: D::Vector, motion: Spatial<D>) -> Path<D> {
        let lever = self.rotation.rotate(-self.mass.center);
        Path { start: Pose::new(center + lever, self.rotation), lever, shift: motion.linear, turn: motion.angular }
    }

    #[inline(always)]
    pub(crate) fn is_isotropic(&self) -> bool {
        let tensor = self.mass.inverse_inertia;
        D::AXES == 2 || tensor == D::Inertia::diagonal(D::Angular::splat(tensor.entry(0, 0)))
    }

    #[inline]
    pub(crate) fn angular_momentum_at(&self, rotation: D::Rotation, spin: D::Angular) -> D::Angular {
        match &self.tumbler {
            Some(tumbler) => tumbler.momentum(rotation, spin),
            None if self.is_isotropic() => spin * invert_or_zero(self.mass.inverse_inertia.entry(0, 0)),
            None => rotation.rotate_tensor(inverse_or_zero::<D>(self.mass.inverse_inertia)).apply(spin),
        }
    }

    pub(crate) fn world_inertia(&self) -> D::Inertia {
        match &self.tumbler {
            Some(tumbler) => tumbler.inertia(self.rotation),
            None if self.is_isotropic() => {
                D::Inertia::diagonal(D::Angular::splat(invert_or_zero(self.mass.inverse_inertia.entry(0, 0))))
            }
            None => self.rotation.rotate_tensor(inverse_or_zero::<D>(self.mass.inverse_inertia)),
        }
    }

    #[inline(always)]
    pub(crate) fn linear_mobility(&self) -> D::Vector {
        self.options.locks.freedom::<D>().linear * self.mass.inverse_mass
    }

    /// How it answers an impulse when it is turned by `rotation`.
    #[inline(always)]
    pub(crate) fn mobility_at(&self, rotation: D::Rotation) -> Mobility<D> {
        let tensor = self.mass.inverse_inertia;
        let mut mobility = Mobility {
            linear: self.linear_mobility(),
            angular: if self.is_isotropic() { tensor } else { rotation.rotate_tensor(tensor) },
        };
        if self.options.locks != Locks::default() {
            mobility.lock(self.options.locks.freedom());
        }
        mobility
    }

    #[inline(always)]
    pub(crate) fn mobility(&self) -> Mobility<D> {
        self.mobility_at(self.rotation)
    }

    /// From gravity and the gathered force, which stay the same for a whole step.
    #[inline(always)]
    pub(crate) fn steady_acceleration(&self, gravity: D::Vector) -> D::Vector {
        let scale = if self.mass.inverse_mass > 0.0 { self.options.gravity_scale } else { 0.0 };
        let free = gravity * scale + self.load.linear * self.mass.inverse_mass;
        self.options.locks.applied_to(Spatial::<D>::new(free, D::Angular::ZERO)).linear
    }

    /// Whether it moved far enough in this step to have sunk into something.
    #[inline(always)]
    pub(crate) fn is_fast(&self) -> bool {
        self.stride > SINK_SHARE * self.thickness
    }

    /// A body that the solver held in the last step is taken to be held up still.
    #[inline(always)]
    pub(crate) fn foreseen_acceleration(&self, gravity: D::Vector) -> D::Vector {
        if self.is_constrained() { D::Vector::ZERO } else { self.steady_acceleration(gravity) }
    }

    /// Leaves the origin where it is.
    pub(crate) fn set_mass(&mut self, mut mass: InverseMass<D>) {
        if self.options.kind != BodyKind::Dynamic {
            mass = InverseMass { center: mass.center, ..InverseMass::IMMOVABLE };
        }
        let moments = mass.inverse_inertia.principal().1;
        if moments.greatest() - moments.least() <= 2e-6 * moments.greatest() {
            mass.inverse_inertia = D::Inertia::diagonal(D::Angular::splat(mass.inverse_inertia.entry(0, 0)));
        }
        self.center = self.origin() + self.rotation.rotate(mass.center);
        self.mass = mass;
        self.is_movable = mass.inverse_mass > 0.0 || mass.inverse_inertia != D::Inertia::NIL;
        let tumbles =
            !self.is_isotropic() && !self.options.locks.holds_rotation() && moments.least() > 1e-7 * moments.greatest();
        self.tumbler = tumbles.then(|| Box::new(Tumbler::new(mass.inverse_inertia)));
    }

    /// Begins its step with a guess at its motion.
    #[inline(always)]
    pub(crate) fn set_out(&mut self, motion: Spatial<D>) {
        (self.motion, self.stride, self.bounced_at) = (motion, motion.extreme(self.reach), None);
        self.leeway.spend(motion, self.reach);
        self.clearance.begin_step(self.center, self.rotation);
    }

    /// Ends its step. If the numbers have run away it stops where it was, and this returns `false`.
    #[inline(always)]
    pub(crate) fn arrive(&mut self, motion: Spatial<D>, rotation: D::Rotation, velocity: Spatial<D>) -> bool {
        let size = motion.dot(&motion) + velocity.dot(&velocity) + rotation.parts()[0].abs();
        let is_sound = size <= LARGEST_INPUT * LARGEST_INPUT;
        if is_sound {
            self.is_spinning_up = velocity.angular.length_squared() > self.velocity.angular.length_squared();
            self.leeway.spend(motion - self.motion, self.reach);
            self.center += motion.linear;
            (self.motion, self.rotation, self.velocity) = (motion, rotation, velocity);
        } else {
            (self.motion, self.velocity) = (Spatial::ZERO, Spatial::ZERO);
            self.leeway = Leeway::unknown();
            self.restart();
        }
        self.stride = self.motion.extreme(self.reach);
        self.clearance.end_step(self.center, self.rotation);
        is_sound
    }

    /// Drops what the integrators carry from step to step, after an edit.
    pub(crate) fn restart(&mut self) {
        if !std::mem::take(&mut self.has_flown) {
            return;
        }
        if let Some(tumbler) = &mut self.tumbler {
            tumbler.forget();
        }
        if let Some(links) = &mut self.links {
            links.memory = None;
        }
    }
}

/// The inverse mass along each world axis, and the inverse inertia about them.
#[derive(Clone, Copy, Debug)]
pub struct Mobility<D: Dimension> {
    pub linear: D::Vector,
    pub angular: D::Inertia,
}

impl<D: Dimension> Mobility<D> {
    #[inline(always)]
    pub fn apply(&self, impulse: Spatial<D>) -> Spatial<D> {
        Spatial::new(self.linear * impulse.linear, self.angular.apply(impulse.angular))
    }

    /// A lock answers with whatever torque stops its axis, which leaves the Schur complement for the others.
    fn lock(&mut self, freedom: Spatial<D>) {
        for k in (0..D::Angular::LEN).filter(|&k| freedom.angular.at(k) == 0.0) {
            let (tensor, inverse) = (self.angular, invert_or_zero(self.angular.entry(k, k)));
            let reduced = |i, j| tensor.entry(i, j) - tensor.entry(i, k) * tensor.entry(k, j) * inverse;
            self.angular = D::Inertia::from_entries(|i, j| if i == k || j == k { 0.0 } else { reduced(i, j) });
        }
    }
}
