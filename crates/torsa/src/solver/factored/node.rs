//! A body that factored rows act on, on its way through a step, in each lane.

use crate::base::tuning::{MAX_SUBSTEPS, ROUNDING, SUBSTEP_ANGLE};
use crate::dynamics::Decay;
use crate::math::sparse::BlockVector;
use crate::math::wide::{Angular, Columns, Motion, Real, Turn, Vector, WideSpace};
use crate::math::{Dimension, Few, Linear, Rotation, Spatial, Tensor, invert_or_zero};
use crate::model::{Body, Moved, Settings, coast};

/// The rate at which raised inertia decays, and at which its steady part may grow, in 1/s. A lower rate stores an
/// impact's energy for longer.
const INERTIA_RATE: f32 = 100.0;

/// The wide counterpart of [`Moved`].
#[derive(Clone, Copy)]
pub struct Progress<D: Dimension, L: Real> {
    pub motion: Motion<D, L>,
    pub rotation: Turn<D, L>,
}

impl<D: Dimension, L: Real> Progress<D, L> {
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Moved<D> {
        Moved { motion: self.motion.lane(lane), rotation: self.rotation.turn::<D>(lane) }
    }
}

pub struct Node<D: Dimension, L: Real = f32> {
    pub velocity: Motion<D, L>,
    pub now: Progress<D, L>,
    /// Where the move that is being tried leads.
    pub ahead: Progress<D, L>,
    /// The displacement that the move has on top of its velocity, since bounces come part of the way through it.
    pub shift: Motion<D, L>,
    /// The velocity before a bounce or a recovery.
    pub saved_velocity: Motion<D, L>,
    /// The acceleration from gravity and the accumulated force.
    pub steady_acceleration: Vector<D, L>,
    steady_torque: Angular<D, L>,
    /// The fractions of the linear and angular velocity that damping leaves after half a substep, and the time that
    /// forces count for in it.
    kept: [L; 2],
    kick_times: [L; 2],
    spin_limit: L,
    /// The square root of the inverse mass along each axis.
    linear_root: Vector<D, L>,
    /// The inverse inertia is the sum of each of these times its own transpose.
    pub angular_roots: [Angular<D, L>; 3],
    /// The floor on the moments of inertia, in kg m²: see [`Self::stiffen`].
    pub least_inertia: L,
    /// The part of `least_inertia` that a steady load calls for, in kg m². Only this is carried into the next step.
    pub steady_inertia: L,
    /// The inverse of the body's own least moment of inertia, in 1/(kg m²).
    greatest_inverse_moment: L,
    inertia: NodeInertia<D, L>,
    /// The torque with which the joints' forces resist a rotation, in N m/rad.
    pub geometric_stiffness: L,
    /// The mask of where a joint or a contact bears on the node, so that it is not in free fall.
    pub is_held: L,
}

enum NodeInertia<D: Dimension, L: Real> {
    /// The inertia is the same however the body is turned, or the body's axes are locked. It holds the `angular_roots`
    /// before any inertia is raised.
    Steady([Angular<D, L>; 3]),
    Tumbling {
        /// The principal axes, in the body's frame.
        axes: [Angular<D, L>; 3],
        /// The body's own inverse moments, and the same as lowered for `least_inertia`.
        inverse_moments: [Angular<D, L>; 2],
        /// The angular momentum of the move that is being tried.
        momentum: Angular<D, L>,
    },
}

impl<D: Dimension> Node<D> {
    pub fn immovable(body: &Body<D>) -> Self {
        let mut new = Self::blank(0.0, false);
        new.set_motion(0, body);
        new
    }

    /// Copies the velocity and the mass of one lane of a node, which is all that a contact reads.
    #[inline(always)]
    pub fn copy_lane<L: Real>(&mut self, node: &Node<D, L>, lane: usize) {
        self.velocity = node.velocity.lane(lane).into();
        self.linear_root = Columns::splat(0.0, node.linear_root.lane::<D::Vector>(lane));
        for axis in 0..D::Angular::LEN {
            self.angular_roots[axis] = Columns::splat(0.0, node.angular_roots[axis].lane::<D::Angular>(lane));
        }
    }

    /// The velocity or the shift that results when sweeps have changed it from `before` to `after`. The sweeps know
    /// only the body's own inertia. Where that is raised, their impulses turn the node by less than they assume.
    pub fn after_sweeps(&self, before: Motion<D, f32>, after: Spatial<D>) -> Motion<D, f32> {
        let mut after = Motion::from(after);
        let (change, ratio) = (after.angular - before.angular, self.least_inertia * self.greatest_inverse_moment);
        match self.inertia {
            _ if ratio <= 1.0 => {}
            NodeInertia::Steady(_) => after.angular -= change * (1.0 - 1.0 / ratio),
            NodeInertia::Tumbling { inverse_moments: [own, lowered], .. } => {
                for (axis, root) in self.angular_roots.into_iter().enumerate().take(D::Angular::LEN) {
                    after.angular -= root * (root.dot(change) * (1.0 / lowered[axis] - 1.0 / own[axis]));
                }
            }
        }
        after
    }

    /// The greatest inverse mass along any axis, in 1/kg.
    pub fn inverse_mass(&self) -> f32 {
        let root = self.linear_root.lane::<D::Vector>(0).greatest();
        root * root
    }
}

impl<D: Dimension, L: Real> Node<D, L> {
    /// A node that is immovable and at rest.
    #[inline(always)]
    pub fn blank(zero: L, tumbles: bool) -> Self {
        let (still, angular, rotation) = (Motion::zeroed(zero), Columns::repeat(zero), D::Wide::<L>::unturned(zero));
        let start = Progress { motion: still, rotation };
        Self {
            velocity: still,
            now: start,
            ahead: start,
            shift: still,
            saved_velocity: still,
            steady_acceleration: still.linear,
            steady_torque: angular,
            kept: [zero.splat(1.0); 2],
            kick_times: [zero; 2],
            spin_limit: zero.splat(f32::INFINITY),
            linear_root: still.linear,
            angular_roots: [angular; 3],
            least_inertia: zero,
            steady_inertia: zero,
            greatest_inverse_moment: zero,
            inertia: match tumbles {
                true => NodeInertia::Tumbling { axes: [angular; 3], inverse_moments: [angular; 2], momentum: angular },
                false => NodeInertia::Steady([angular; 3]),
            },
            geometric_stiffness: zero,
            is_held: zero,
        }
    }

    /// Loads a body's velocity and rotation, which is all that an immovable body needs.
    #[inline(always)]
    pub fn set_motion(&mut self, lane: usize, body: &Body<D>) {
        self.velocity.set_lane(lane, body.velocity);
        self.now.rotation.set_turn(lane, body.rotation.parts());
        self.ahead.rotation.set_turn(lane, body.rotation.parts());
    }

    /// Loads a movable body, for substeps of `h`. The body must tumble if the node does. [`Self::find_inertia`] must
    /// follow.
    #[inline(always)]
    pub fn set_body(&mut self, lane: usize, body: &Body<D>, settings: &Settings<D>, h: f32) {
        self.set_motion(lane, body);
        self.steady_acceleration.set_lane(lane, body.steady_acceleration(settings.gravity));
        self.steady_torque.set_lane(lane, body.load.angular);
        let damping = settings.damping_of(body);
        for (part, rate) in [damping.linear, damping.angular].into_iter().enumerate() {
            let decay = Decay::new(rate, 0.5 * h);
            self.kept[part].set_lane(lane, decay.kept);
            self.kick_times[part].set_lane(lane, 0.5 * h * decay.mean);
        }
        self.spin_limit.set_lane(lane, settings.spin_limit(body));
        self.linear_root.set_lane(lane, body.design.linear_inverse_mass().map_each(f32::sqrt));
        self.least_inertia.set_lane(lane, body.least_inertia());
        self.steady_inertia.set_lane(lane, body.least_inertia());
        self.is_held.set_lane(lane, body.is_held.into());
        let greatest = match (&mut self.inertia, &body.design.principal_inertia) {
            (NodeInertia::Tumbling { axes, inverse_moments, .. }, Some(own)) => {
                let directions = D::Wide::<f32>::axes(Columns::splat_turn(0.0, own.axes.parts()));
                for axis in 0..D::Angular::LEN {
                    axes[axis].set_lane(lane, directions[axis].lane::<D::Angular>(0));
                }
                inverse_moments[0].set_lane(lane, own.inverse_moments);
                own.inverse_moments.greatest()
            }
            (NodeInertia::Tumbling { .. }, None) => 0.0,
            (NodeInertia::Steady(roots), _) => {
                let tensor = body.world_inverse_mass().angular;
                let columns = roots.iter_mut().zip(cholesky::<D>(tensor)).take(D::Angular::LEN);
                columns.for_each(|(root, column)| root.set_lane(lane, column));
                D::Angular::from_fn(|i| tensor.entry(i, i)).greatest()
            }
        };
        self.greatest_inverse_moment.set_lane(lane, greatest);
    }

    /// Updates `angular_roots` for the current rotation and least inertia.
    #[inline(always)]
    pub fn find_inertia(&mut self) {
        let one = self.least_inertia.splat(1.0);
        match &mut self.inertia {
            NodeInertia::Steady(roots) => {
                let scale = one / (self.greatest_inverse_moment * self.least_inertia).max(one).square_root();
                for axis in 0..D::Angular::LEN {
                    self.angular_roots[axis] = roots[axis] * scale;
                }
            }
            NodeInertia::Tumbling { inverse_moments: [own, lowered], .. } => {
                for axis in 0..D::Angular::LEN {
                    lowered[axis] = own[axis] / (own[axis] * self.least_inertia).max(one);
                }
                self.turn_inertia();
            }
        }
    }

    #[inline(always)]
    fn turn_inertia(&mut self) {
        let NodeInertia::Tumbling { axes, inverse_moments: [_, lowered], .. } = &self.inertia else { return };
        for axis in 0..D::Angular::LEN {
            let direction = D::Wide::<L>::rotate_angular(self.now.rotation, axes[axis]);
            self.angular_roots[axis] = direction * lowered[axis].square_root();
        }
    }

    /// The inertia, in kg m², at which the node rocks no faster than a substep of `h` can follow: ω h = 1.2.
    #[inline(always)]
    pub fn needed_inertia(&self, h: f32) -> L {
        self.geometric_stiffness * (0.7 * h * h)
    }

    /// The mask of where the node has under half the needed inertia, so that ω h is over 1.7. At 2 the rocking would
    /// grow.
    #[inline(always)]
    pub fn is_too_light(&self, h: f32) -> L {
        let shortfall = self.needed_inertia(h) * self.angular_roots[D::Angular::LEN / 2].length_squared();
        shortfall.splat(2.0).is_below(shortfall)
    }

    /// A light link of a taut chain would rock at ω² = geometric stiffness / I, faster than a substep can follow, and
    /// ever harder. So it is given the inertia that slows that enough (after Andrews, Teichmann and Kry 2017). It keeps
    /// its angular momentum as the inertia rises and its angular velocity as the inertia falls, and so gains energy by
    /// neither. `elapsed` seconds have passed.
    #[inline(always)]
    pub fn stiffen(&mut self, needed_inertia: L, elapsed: f32) {
        let (before, one) = (self.least_inertia, needed_inertia.splat(1.0));
        self.least_inertia = needed_inertia.max(before * (1.0 / (1.0 + INERTIA_RATE * elapsed)));
        if !one.any_below(before.max(self.least_inertia) * self.greatest_inverse_moment) {
            return;
        }
        let roots = self.angular_roots;
        self.find_inertia();
        for axis in 0..D::Angular::LEN {
            let (old, new) = (roots[axis].length_squared(), self.angular_roots[axis]);
            let lost = old - new.length_squared();
            let fraction = (old * ROUNDING).select_lt(lost, lost * old.inverse_or_zero(), one.zero());
            self.velocity.angular -=
                new * (new.dot(self.velocity.angular) * new.length_squared().inverse_or_zero() * fraction);
        }
    }

    /// Raised inertia holds energy that the body does not show. A chain that snaps taut would hide some there, and get
    /// it back in the next step, as if from nowhere. So the steady part follows a rise only slowly, and the rest ends
    /// with the step.
    #[inline(always)]
    pub fn follow_steady_inertia(&mut self, elapsed: f32) {
        let steady = self.steady_inertia.max(self.greatest_inverse_moment.inverse_or_zero());
        self.steady_inertia = (steady * (1.0 + INERTIA_RATE * elapsed)).min(self.least_inertia);
    }

    /// The mass along one of the world's axes, in kg. It is zero if the node cannot move along that axis.
    #[inline(always)]
    pub fn mass_along(&self, axis: usize) -> L {
        (self.linear_root[axis] * self.linear_root[axis]).inverse_or_zero()
    }

    /// The kinetic energy, in J, with the raised inertia, as seen from a frame that has this velocity.
    #[inline(always)]
    pub fn kinetic_energy(&self, frame: Vector<D, L>) -> L {
        let (velocity, mut twice) = (self.velocity.linear - frame, self.least_inertia.zero());
        for axis in 0..D::AXES {
            twice += self.mass_along(axis) * velocity[axis] * velocity[axis];
        }
        for root in &self.angular_roots[..D::Angular::LEN] {
            let weighted = root.dot(self.velocity.angular) * root.length_squared().inverse_or_zero();
            twice += weighted * weighted;
        }
        twice * 0.5
    }

    /// An impulse, divided by the square root of the node's mass matrix.
    #[inline(always)]
    pub fn weighted(&self, impulse: &Motion<D, L>) -> BlockVector<D, L::Double> {
        let mut weighted: BlockVector<D, L::Double> = Few::all(self.least_inertia.zero().widened());
        for i in 0..D::AXES {
            weighted[i] = (impulse.linear[i] * self.linear_root[i]).widened();
        }
        for i in 0..D::Angular::LEN {
            weighted[D::AXES + i] = self.angular_roots[i].dot(impulse.angular).widened();
        }
        weighted
    }

    /// Applies a change of velocity that is in the coordinates of [`Self::weighted`], where `mask` holds.
    #[inline(always)]
    pub fn accelerate(&mut self, change: &BlockVector<D, L::Double>, mask: L) {
        for i in 0..D::AXES {
            self.velocity.linear[i] += self.linear_root[i] * mask.select(L::narrowed(change[i]), mask);
        }
        for i in 0..D::Angular::LEN {
            self.velocity.angular += self.angular_roots[i] * mask.select(L::narrowed(change[D::AXES + i]), mask);
        }
    }

    /// Lets forces and damping act for half a substep.
    #[inline(always)]
    pub fn kick(&mut self) {
        self.velocity.linear = self.velocity.linear * self.kept[0] + self.steady_acceleration * self.kick_times[0];
        self.velocity.angular = self.velocity.angular * self.kept[1];
        if (self.spin_limit * self.spin_limit).any_below(self.velocity.angular.length_squared()) {
            let is_too_fast = (self.spin_limit * self.spin_limit).is_below(self.velocity.angular.length_squared());
            self.velocity.angular =
                self.velocity.angular.clamp_length_to(self.spin_limit).only_if(is_too_fast, self.velocity.angular);
        }
        for root in &self.angular_roots[..D::Angular::LEN] {
            self.velocity.angular += *root * (root.dot(self.steady_torque) * self.kick_times[1]);
        }
    }

    /// Sets `ahead` to where the node's velocity leads in `time`.
    #[inline(always)]
    pub fn look_ahead(&mut self, time: f32) {
        let (spin, mut time) = (self.velocity.angular, self.least_inertia.splat(time));
        let motion = self.velocity * time + self.shift;
        let NodeInertia::Tumbling { axes, inverse_moments: [_, lowered], momentum } = &mut self.inertia else {
            return self.displace(motion);
        };
        self.ahead.motion = self.now.motion + motion;
        *momentum = Columns::repeat(time.zero());
        for axis in 0..D::Angular::LEN {
            let (root, moment) = (self.angular_roots[axis], lowered[axis].inverse_or_zero());
            *momentum += root * (root.dot(spin) * moment * moment);
        }
        let is_spinning = time.splat(f32::MIN_POSITIVE).is_below(spin.length_squared());
        let mut start = self.now.rotation;
        if self.shift.angular.length_squared().any() {
            // Only coasting, and rotating about the angular momentum, keep both that and the energy. So those make up
            // the shift.
            let (shift, axis) = (self.shift.angular, momentum.normalized());
            let delay = shift.dot(spin) * spin.length_squared().inverse_or_zero();
            start = turned::<D, L>(start, (axis * axis.dot(shift - spin * delay)).only_if(is_spinning, shift));
            time += delay;
        }
        // An impact may give the node far more spin than the substeps were chosen for.
        let pieces = (spin.length() * time.magnitude() * (1.0 / SUBSTEP_ANGLE) + 0.5).nearest_whole();
        let mut pieces = pieces.max(time.splat(1.0)).min(time.splat(MAX_SUBSTEPS as f32));
        let (mut rotation, piece) = (start, time / pieces);
        while pieces.any() {
            rotation = coast::<D, L>(rotation, *axes, *lowered, *momentum, piece).only_if(pieces, rotation);
            pieces = pieces - 1.0;
        }
        self.ahead.rotation = rotation.only_if(is_spinning, start);
    }

    /// Sets `ahead` to where a steady translation and rotation lead.
    #[inline(always)]
    pub fn displace(&mut self, motion: Motion<D, L>) {
        self.ahead.motion = self.now.motion + motion;
        self.ahead.rotation = turned::<D, L>(self.now.rotation, motion.angular);
    }

    /// Moves the node to `ahead`.
    #[inline(always)]
    pub fn advance(&mut self) {
        self.now = self.ahead;
        self.shift = Motion::zeroed(self.least_inertia.zero());
        self.turn_inertia();
        if let NodeInertia::Tumbling { momentum, .. } = self.inertia {
            self.velocity.angular = self.shift.angular;
            for root in &self.angular_roots[..D::Angular::LEN] {
                self.velocity.angular += *root * root.dot(momentum);
            }
        }
    }
}

/// Rotates by `angle`. A zero angle leaves the rotation exactly as it is.
#[inline(always)]
fn turned<D: Dimension, L: Real>(rotation: Turn<D, L>, angle: Angular<D, L>) -> Turn<D, L> {
    let turns = angle.length_squared();
    if !turns.any() {
        return rotation;
    }
    D::Wide::<L>::compose(D::Wide::<L>::exp(angle), rotation).renormalized_fast().only_if(turns, rotation)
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
