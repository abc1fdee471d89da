//! A body that factored rows act on, on its way through a step.

use crate::dynamics::Decay;
use crate::math::sparse::{BlockVector, zero_vector};
use crate::math::{Dimension, Linear, Rotation, Spatial, Tensor, invert_or_zero};
use crate::model::{Body, Damping, Moved, PrincipalInertia, Settings, SpinSubsteps};

/// 1/s. How fast raised inertia is given up. Less lets it store the energy of a blow, and give that back.
const INERTIA_DECAY_RATE: f32 = 100.0;

#[derive(Clone)]
pub struct Node<D: Dimension> {
    /// In its group's tables.
    pub row: u32,
    pub velocity: Spatial<D>,
    pub now: Moved<D>,
    /// Where the move that is being tried leads.
    pub ahead: Moved<D>,
    /// What that move has beside its velocity, since bounces come part of the way through it.
    pub shift: Spatial<D>,
    /// What it had before a bounce or a recovery.
    pub saved_velocity: Spatial<D>,
    /// From gravity and the gathered force.
    pub steady_acceleration: D::Vector,
    steady_torque: D::Angular,
    damping: Damping,
    spin_limit: f32,
    /// The square root of the inverse mass along each axis.
    linear_root: D::Vector,
    /// The inverse inertia is the sum of each of these times its own transpose.
    pub angular_roots: [D::Angular; 3],
    /// kg m². No moment of inertia counts as less: see [`Self::stiffen`].
    pub least_inertia: f32,
    /// For a body that tumbles: its own, and with that least moment.
    principal_inertia: Option<[PrincipalInertia<D>; 2]>,
    /// For any other, as the step began.
    inverse_inertia: D::Inertia,
    /// The angular momentum of the move that is being tried, if it tumbles.
    momentum: D::Angular,
    /// N m / rad. The torque with which its joints' forces resist a turn.
    pub geometric_stiffness: f32,
    /// Whether a joint or a contact bears on it, so that it is not in free fall.
    pub is_held: bool,
}

impl<D: Dimension> Node<D> {
    pub fn new(row: u32, body: &Body<D>, settings: &Settings<D>) -> Self {
        let now = Moved::not_yet(body);
        let mut new = Self {
            row,
            velocity: body.velocity,
            now,
            ahead: now,
            shift: Spatial::ZERO,
            saved_velocity: body.velocity,
            steady_acceleration: D::Vector::ZERO,
            steady_torque: body.load.angular,
            damping: Damping::default(),
            spin_limit: f32::INFINITY,
            linear_root: D::Vector::ZERO,
            angular_roots: [D::Angular::ZERO; 3],
            least_inertia: body.least_inertia,
            principal_inertia: body.principal_inertia.as_deref().map(|&own| [own; 2]),
            inverse_inertia: D::Inertia::NIL,
            momentum: D::Angular::ZERO,
            geometric_stiffness: 0.0,
            is_held: body.is_held,
        };
        if body.is_movable {
            new.steady_acceleration = body.steady_acceleration(settings.gravity);
            new.damping = settings.damping_of(body);
            new.spin_limit = settings.spin_limit(body);
            new.linear_root = body.linear_inverse_mass().map_each(f32::sqrt);
            if new.principal_inertia.is_none() {
                new.inverse_inertia = body.world_inverse_mass().angular;
            }
            new.find_inertia();
        }
        new
    }

    /// 1/kg
    pub fn inverse_mass(&self) -> f32 {
        self.linear_root.greatest() * self.linear_root.greatest()
    }

    /// For its rotation and its least inertia as they are now.
    #[inline]
    pub fn find_inertia(&mut self) {
        if let Some([own, raised]) = &mut self.principal_inertia {
            *raised = own.with_least_moment(self.least_inertia);
            self.angular_roots = raised.inverse_inertia_roots(self.now.rotation);
            return;
        }
        let greatest = D::Angular::from_fn(|i| self.inverse_inertia.entry(i, i)).greatest();
        self.angular_roots = cholesky::<D>(self.inverse_inertia * (1.0 / (greatest * self.least_inertia).max(1.0)));
    }

    /// kg m². The inertia at which it rocks no faster than a substep of `h` can follow.
    #[inline(always)]
    fn needed_inertia(&self, h: f32) -> f32 {
        0.5 * self.geometric_stiffness * h * h
    }

    /// Whether its inertia is far short of that.
    #[inline]
    pub fn is_too_light(&self, h: f32) -> bool {
        self.needed_inertia(h) * self.angular_roots[D::Angular::LEN / 2].length_squared() > 2.0
    }

    /// A light link of a taut chain would rock at ω² = geometric stiffness / I, faster than a substep can follow, and ever
    /// harder. So it is given the inertia that slows that enough (after Andrews, Teichmann and Kry 2017). It keeps its
    /// momentum as that rises and its spin as that falls, and so gains energy by neither. `elapsed` seconds have passed.
    #[inline]
    pub fn stiffen(&mut self, h: f32, elapsed: f32) {
        /// A smaller rise of inertia is rounding.
        const LEAST_RISE: f32 = 1e-4;
        let least_inertia = self.needed_inertia(h).max(self.least_inertia / (1.0 + INERTIA_DECAY_RATE * elapsed));
        let lightest = self.angular_roots.iter().map(|root| root.length_squared()).fold(0.0, f32::max);
        let before = std::mem::replace(&mut self.least_inertia, least_inertia);
        if before.max(least_inertia) * lightest < 0.5 {
            return;
        }
        let roots = self.angular_roots;
        self.find_inertia();
        for (old, new) in
            roots.into_iter().zip(self.angular_roots).take(if least_inertia > before { D::Angular::LEN } else { 0 })
        {
            let kept = new.length_squared() * invert_or_zero(old.length_squared());
            if kept < 1.0 - LEAST_RISE {
                let along = new * (new.dot(self.velocity.angular) * invert_or_zero(new.length_squared()));
                self.velocity.angular -= along * (1.0 - kept);
            }
        }
    }

    /// An impulse, divided by the square root of its mass matrix.
    #[inline(always)]
    pub fn weighted(&self, impulse: Spatial<D>) -> BlockVector<D> {
        let linear = impulse.linear * self.linear_root;
        let mut weighted = zero_vector::<D>();
        for i in 0..D::AXES {
            weighted[i] = linear.at(i).into();
        }
        for i in 0..D::Angular::LEN {
            weighted[D::AXES + i] = self.angular_roots[i].dot(impulse.angular).into();
        }
        weighted
    }

    #[inline(always)]
    pub fn accelerate(&mut self, change: &BlockVector<D>) {
        self.velocity.linear += self.linear_root * D::Vector::from_fn(|i| change[i] as f32);
        for i in 0..D::Angular::LEN {
            self.velocity.angular += self.angular_roots[i] * change[D::AXES + i] as f32;
        }
    }

    /// Lets forces and damping act for `time`.
    #[inline]
    pub fn kick(&mut self, time: f32) {
        let linear = Decay::new(self.damping.linear, time);
        let angular = Decay::new(self.damping.angular, time);
        self.velocity.linear = self.velocity.linear * linear.kept + self.steady_acceleration * (time * linear.mean);
        self.velocity.angular = (self.velocity.angular * angular.kept).capped(self.spin_limit);
        if self.steady_torque != D::Angular::ZERO {
            for root in &self.angular_roots[..D::Angular::LEN] {
                self.velocity.angular += *root * (root.dot(self.steady_torque) * time * angular.mean);
            }
        }
    }

    /// Finds where its velocity leads in `time`.
    #[inline]
    pub fn look_ahead(&mut self, time: f32) {
        let motion = self.velocity * time;
        self.ahead.motion = self.now.motion + (motion + self.shift);
        self.momentum = D::Angular::ZERO;
        let spin = self.velocity.angular;
        self.ahead.rotation = match &self.principal_inertia {
            Some([_, inertia]) if spin.length_squared() > f32::MIN_POSITIVE => {
                for root in &self.angular_roots[..D::Angular::LEN] {
                    let moment = root.length_squared().recip();
                    self.momentum += *root * (root.dot(spin) * moment * moment);
                }
                // Only coasting, and turning about the momentum, keep both that and the energy. So those make up the shift.
                let (mut start, mut time) = (self.now.rotation, time);
                if self.shift.angular != D::Angular::ZERO {
                    let delay = self.shift.angular.dot(spin) / spin.length_squared();
                    let axis = self.momentum.direction().unwrap_or_default();
                    start = start.turned(axis * axis.dot(self.shift.angular - spin * delay));
                    time += delay;
                }
                // A blow may give it far more spin than the substeps were chosen for.
                let pieces = SpinSubsteps::default().count(spin.length(), time.abs());
                (0..pieces).fold(start, |from, _| inertia.coast(from, self.momentum, time / pieces as f32))
            }
            _ => self.now.rotation.turned(motion.angular + self.shift.angular),
        };
    }

    /// Goes there.
    #[inline]
    pub fn advance(&mut self) {
        self.now = self.ahead;
        self.shift = Spatial::ZERO;
        if let Some([_, inertia]) = &self.principal_inertia {
            self.angular_roots = inertia.inverse_inertia_roots(self.now.rotation);
            let parts = self.angular_roots[..D::Angular::LEN].iter().map(|&root| root * root.dot(self.momentum));
            self.velocity.angular = parts.fold(D::Angular::ZERO, |sum, part| sum + part);
        }
    }
}

/// The columns of L, where L Lᵀ is the tensor. A locked axis has none.
#[inline]
fn cholesky<D: Dimension>(mut tensor: D::Inertia) -> [D::Angular; 3] {
    let mut columns = [D::Angular::ZERO; 3];
    for k in 0..D::Angular::LEN {
        let scale = invert_or_zero(tensor.entry(k, k).sqrt());
        let column = D::Angular::from_fn(|i| if i < k { 0.0 } else { tensor.entry(i, k) * scale });
        tensor = D::Inertia::from_entries(|i, j| tensor.entry(i, j) - column.at(i) * column.at(j));
        columns[k] = column;
    }
    columns
}
