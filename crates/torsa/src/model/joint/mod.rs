//! Joints: the options that a user gives, and the constraint rows that they become.

mod gear;
mod kind;
mod machine;
mod path;
mod rows;
mod spring;
mod stiffness;
mod turns;

use smallvec::SmallVec;

use super::body::Body;
use crate::base::tuning::{BREAKING_TIME, MAX_POINT_CONDITION};
use crate::base::{BodyId, Checked};
use crate::math::{Dimension, Linear, Pose, Spatial, Tensor, check};
pub use kind::{BallMotor, JointAxis, JointKind, JointMotor};
pub use machine::{Machine, Moved};
pub use path::{JointPath, PathPlace};
pub use rows::{Coordinate, JointRow, PULLEY_STOP_FRACTION, Role, RowSet};
pub use spring::{JointSpring, SpringLaw, StoredSpring};
use turns::Turns;

/// The options of a joint. Start from [`JointOptions::new`].
#[derive(Clone, Debug, PartialEq)]
#[repr(C)] // Every step reads all but the kind.
#[non_exhaustive]
pub struct JointOptions<D: Dimension> {
    /// The joint's frame on each body, in that body's frame. Where they coincide, every coordinate is zero.
    pub frames: [Pose<D>; 2],
    /// Whether the two bodies collide with each other.
    pub bodies_collide: bool,
    /// The force above which the joint breaks, in N.
    pub break_force: f32,
    /// The torque above which the joint breaks, in N m.
    pub break_torque: f32,
    /// The ways in which the second frame may move in the first.
    pub kind: JointKind<D>,
}

impl<D: Dimension> JointOptions<D> {
    /// An unbreakable joint.
    pub fn new(kind: JointKind<D>, frames: [Pose<D>; 2]) -> Self {
        Self { kind, frames, bodies_collide: false, break_force: f32::INFINITY, break_torque: f32::INFINITY }
    }

    #[inline(always)]
    pub(crate) fn is_breakable(&self) -> bool {
        self.break_force.min(self.break_torque) < f32::INFINITY
    }

    /// The ratio of this force or torque to its breaking limit, whichever is greater.
    pub(crate) fn overload(&self, reaction: Spatial<D>) -> f32 {
        let of_force = reaction.linear.length() / self.break_force;
        let of_torque = reaction.angular.length() / self.break_torque;
        // A limit of zero with no load gives NaN, which `max` ignores.
        of_force.max(of_torque).max(0.0)
    }

    pub(crate) fn checked(mut self) -> Checked<Self> {
        self.frames = [check::unit_pose(self.frames[0])?, check::unit_pose(self.frames[1])?];
        self.kind.check()?;
        check::limit("break force", self.break_force)?;
        check::limit("break torque", self.break_torque)?;
        Ok(self)
    }
}

/// A joint, as a [`World`](crate::World) holds it.
#[derive(Clone, Debug)]
#[repr(C, align(64))] // Keeps what every step reads in the first two cache lines.
pub struct Joint<D: Dimension> {
    pub(crate) bodies: [BodyId; 2],
    pub(crate) reaction: Spatial<D>,
    /// The fraction of the reaction, and of the rows' forces, that warm starts the next step.
    pub(crate) warm_fraction: f32,
    /// Whether the joint's forces were found by factoring, and so may be larger than sweeps could undo.
    pub(crate) was_factored: bool,
    /// Whether the rows that lock the anchors together are solved as one block.
    pub(crate) has_point_constraint: bool,
    /// Whether the joint is a weld whose bodies the solver treats as one.
    pub(crate) is_merged: bool,
    pub(crate) options: JointOptions<D>,
    pub(crate) rows: SmallVec<[JointRow; 3]>,
    pub(crate) row_set: RowSet,
    pub(crate) tag: u64,
    /// The mean reaction over the last step.
    /// `recent_load` is its running mean over `BREAKING_TIME`, which decides breaking.
    pub(crate) mean_reaction: Spatial<D>,
    pub(crate) recent_load: Spatial<D>,
    pub(crate) machine: Option<Box<Machine<D>>>,
    turns: Turns,
    /// The part of the chassis' mass that a wheel bears, in kg.
    pub(crate) sprung_mass: f32,
}

impl<D: Dimension> Joint<D> {
    pub(crate) fn new(bodies: [BodyId; 2], options: JointOptions<D>, tag: u64) -> Self {
        let rows = options.kind.rows(0.0);
        let machine = Machine::of(&options.kind).map(Box::new);
        Self {
            bodies,
            reaction: Spatial::ZERO,
            warm_fraction: 1.0,
            was_factored: false,
            has_point_constraint: false,
            is_merged: false,
            mean_reaction: Spatial::ZERO,
            recent_load: Spatial::ZERO,
            row_set: RowSet::of(&rows, machine.is_some()),
            machine,
            turns: Turns::default(),
            sprung_mass: 0.0,
            rows,
            options,
            tag,
        }
    }

    /// Whether the anchors' rows can be solved as one block. A block is faster, but only separate rows stay exact with
    /// locked axes, or with a small body on a long arm.
    pub(crate) fn suits_point_constraint(&self, bodies: [&Body<D>; 2]) -> bool {
        let is_pinned =
            |row: &&JointRow| matches!((row.role, row.coordinate, row.target), (Role::Lock, Coordinate::Slide(_), 0.0));
        let mut shifting = 0.0;
        let mut swinging = 0.0;
        for (body, frame) in bodies.into_iter().zip(&self.options.frames) {
            let turning: f32 = (0..D::Angular::LEN).map(|i| body.design.mass.inverse_inertia.entry(i, i)).sum();
            shifting += body.design.linear_inverse_mass().least();
            swinging += turning * (frame.position - body.design.mass.center).length_squared();
        }
        self.rows.iter().filter(is_pinned).count() == D::AXES && swinging < MAX_POINT_CONDITION * shifting
    }

    /// The number of leading rows that are solved as one block.
    #[inline(always)]
    pub(crate) fn point_rows(&self) -> usize {
        if self.has_point_constraint { D::AXES } else { 0 }
    }

    /// The rows that are solved one by one.
    #[inline(always)]
    pub(crate) fn loose_rows(&self) -> &[JointRow] {
        &self.rows[self.point_rows()..]
    }

    /// Replaces the options. Rows that remain keep their forces, so that an edit gives no jolt.
    pub(crate) fn edit(&mut self, options: JointOptions<D>) {
        let old = std::mem::replace(&mut self.rows, options.kind.rows(self.sprung_mass));
        for row in &mut self.rows {
            if let Some(before) = old.iter().find(|before| before.bit() == row.bit()) {
                row.inherit(before);
            }
        }
        if !Machine::is_kept(&self.options.kind, &options.kind) {
            self.machine = Machine::of(&options.kind).map(Box::new);
        }
        self.row_set = RowSet::of(&self.rows, self.machine.is_some());
        self.is_merged &= options.kind == JointKind::Fixed;
        self.options = options;
    }

    /// The value of `recent_load` after a step of `dt` with this mean reaction.
    #[inline]
    pub(crate) fn load_after(&self, mean_reaction: Spatial<D>, dt: f32) -> Spatial<D> {
        self.recent_load + (mean_reaction - self.recent_load) * (dt / BREAKING_TIME).min(1.0)
    }

    /// Records a step's mean reaction.
    #[inline]
    pub(crate) fn bear(&mut self, mean_reaction: Spatial<D>, dt: f32) {
        self.recent_load = self.load_after(mean_reaction, dt);
        self.mean_reaction = mean_reaction;
    }

    #[inline]
    pub(crate) fn other_body(&self, own: BodyId) -> BodyId {
        self.bodies[usize::from(self.bodies[0] == own)]
    }

    /// The user's tag, which was given when the joint was added.
    #[doc(alias = "user_data")]
    pub fn tag(&self) -> u64 {
        self.tag
    }

    /// The joint's options.
    pub fn options(&self) -> &JointOptions<D> {
        &self.options
    }

    /// The force on the second body at its anchor, at the end of the last step, in N.
    pub fn force(&self) -> D::Vector {
        self.reaction.linear
    }

    /// The torque on the second body about its anchor, at the end of the last step, in N m.
    pub fn torque(&self) -> D::Angular {
        self.reaction.angular
    }

    pub(crate) fn is_wheel(&self) -> bool {
        matches!(self.options.kind, JointKind::Wheel(_))
    }

    /// Whether the joint pulls on the world, though neither of its bodies is the world.
    #[inline(always)]
    pub(crate) fn is_grounded(&self) -> bool {
        matches!(self.machine.as_deref(), Some(Machine::Pulley))
    }

    /// The key by which joints are batched, since joints with the same rows are solved side by side.
    pub(crate) fn layout(&self) -> (RowSet, bool) {
        (self.row_set, self.has_point_constraint)
    }

    /// Whether the joint constrains its bodies at all. A joint whose axes are all free only keeps them from colliding.
    pub fn has_constraints(&self) -> bool {
        !self.rows.is_empty()
    }

    pub(crate) fn keeps_apart(&self, [a, b]: [BodyId; 2]) -> bool {
        !self.options.bodies_collide && (self.bodies == [a, b] || self.bodies == [b, a])
    }

    /// Whether a motor is trying to move the joint, in which case its bodies must not sleep.
    pub(crate) fn is_driving(&self) -> bool {
        self.rows.iter().any(|row| row.role == Role::Motor && row.speed != 0.0 && row.max_force > 0.0)
    }
}

/// Picks the joints that break first, given each one's overload ratio. Their breaking may relieve the others.
pub fn worst_overloads<T>(overloads: impl Iterator<Item = (T, f32)> + Clone) -> impl Iterator<Item = T> {
    /// An overloaded joint breaks with the worst one if its overload is at least this fraction of the worst.
    const TOGETHER: f32 = 0.5;
    let worst = overloads.clone().map(|entry| entry.1).fold(0.0, f32::max);
    overloads.filter(move |entry| entry.1 > 1.0 && entry.1 >= TOGETHER * worst).map(|entry| entry.0)
}
