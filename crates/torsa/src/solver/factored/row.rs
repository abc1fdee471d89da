//! One scalar constraint between two bodies.

use std::ops::Range;

use super::node::Node;
use crate::math::sparse::{BlockVector, Pattern, add_scaled, dot};
use crate::math::wide::{Columns, Motion, Number, Real, Vector};
use crate::math::{Dimension, Few, Linear, Spatial};

/// What a row's impulse may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    /// The impulse is unbounded.
    None,
    Between(f64, f64),
    /// The impulses of `rows` rows, from this one on, form a vector no longer than `radius`.
    Ball {
        rows: u8,
        radius: f64,
    },
    /// Like `Ball`, with a radius of `coefficient` times the sum of the impulses of `normals` rows from `first_normal`
    /// on.
    Friction {
        rows: u8,
        normals: u8,
        first_normal: u32,
        coefficient: f32,
    },
    /// The row is covered by the `Ball` or `Friction` bound of an earlier row.
    Shared,
}

impl Bound {
    pub const PUSHES: Self = Self::Between(0.0, f64::INFINITY);
    pub const PULLS: Self = Self::Between(f64::NEG_INFINITY, 0.0);

    /// The normal rows whose impulses the bound's radius follows, and the friction coefficient.
    #[inline(always)]
    pub fn normals(&self) -> (Range<usize>, f64) {
        let Self::Friction { normals, first_normal, coefficient, .. } = *self else { return (0..0, 0.0) };
        (first_normal as usize..first_normal as usize + usize::from(normals), coefficient.into())
    }

    /// How many rows the bound covers.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        match *self {
            Self::Ball { rows, .. } | Self::Friction { rows, .. } => rows.into(),
            Self::None | Self::Between(..) | Self::Shared => 1,
        }
    }
}

/// A row's impulse is `preload` - `stiffness` (speed + `bias`), clamped to its bound. Rows in lanes have no bounds.
pub struct Row<D: Dimension, L: Real = f32> {
    pub nodes: [u32; 2],
    /// The block of the matrix that couples the two nodes.
    pub(super) block: Option<u32>,
    /// The row's speed is the sum of each part of this times its node's velocity.
    pub jacobian: [Motion<D, L>; 2],
    pub bias: L,
    /// The impulse for each unit of speed, in kg or kg m².
    pub stiffness: L::Double,
    pub preload: L::Double,
    pub bound: Bound,
    /// A speed that is too small to matter.
    pub tolerance: f32,
    /// The speed as the last solve left it.
    pub speed: L,
    /// The impulse: a guess before a solve, and the answer after it.
    pub impulse: L::Double,
    /// The impulse that the nodes' velocities already hold.
    pub applied: L::Double,
    /// The force in the last substep, in N or N m.
    pub force: L,
    /// The speed that a unit impulse gives.
    pub inverse_mass: L::Double,
    /// Whether the row is a joint's lock.
    pub(super) is_lock: bool,
    /// Whether the row is the limit of a joint's swing.
    pub(super) is_cone: bool,
    /// The Jacobian, in coordinates in which every node has unit mass.
    pub(super) weighted: [BlockVector<D, L::Double>; 2],
    pub(super) state: State<L::Double>,
}

/// A row's part in the linear system that is being solved.
#[derive(Clone, Copy)]
pub(super) struct State<N> {
    /// The row's speed when the solve began, and after the solve's last iteration.
    pub first_speed: N,
    pub speed: N,
    /// The impulse is `base` - `slope` (speed + bias), and what `slide` adds.
    pub base: N,
    pub slope: N,
    pub slide: Option<Slide>,
    /// For a row with a bound, this is 1 / (1 + stiffness × inverse mass).
    pub give: f64,
    /// Working memory of `smoothing.rs`.
    pub last: [f64; 2],
}

/// The rows of a sliding ball add `load_ratio` × its load - `extra_slope` × its speed, all along its direction.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Slide {
    /// This row's component of the sliding direction.
    pub direction: f64,
    pub extra_slope: f64,
    pub load_ratio: f64,
}

impl<D: Dimension, L: Real> Row<D, L> {
    #[inline(always)]
    pub fn new(nodes: [u32; 2], pattern: &Pattern, tolerance: f32, force: L) -> Self {
        let (zero, nil) = (force.zero(), force.zero().widened());
        Self {
            nodes,
            block: pattern.block_between(nodes),
            jacobian: [Motion::zeroed(zero); 2],
            bias: zero,
            stiffness: nil,
            preload: nil,
            bound: Bound::Between(0.0, 0.0),
            tolerance,
            speed: zero,
            impulse: nil,
            applied: nil,
            force,
            inverse_mass: nil,
            is_lock: false,
            is_cone: false,
            weighted: [Few::all(nil); 2],
            state: State {
                first_speed: nil,
                speed: nil,
                base: nil,
                slope: nil,
                slide: None,
                give: 0.0,
                last: [0.0; 2],
            },
        }
    }

    /// Updates the weighted Jacobian and the inverse mass, for a new Jacobian or new masses.
    #[inline(always)]
    pub(super) fn weigh(&mut self, nodes: &[Node<D, L>]) {
        for side in 0..2 {
            self.weighted[side] = nodes[self.nodes[side] as usize].weighted(&self.jacobian[side]);
        }
        self.inverse_mass = coupling::<D, _>(&self.weighted, &self.weighted);
    }

    /// The row's speed, in `f64`. Redundant rows must agree on their speeds far more closely than `f32` allows.
    #[inline(always)]
    pub(super) fn speed_at(&self, nodes: &[Node<D, L>]) -> L::Double {
        let mut parts = [self.impulse; 2];
        for side in 0..2 {
            let (row, velocity) = (&self.jacobian[side], &nodes[self.nodes[side] as usize].velocity);
            let mut factors: [BlockVector<D, L::Double>; 2] = [Few::all(self.impulse); 2];
            for i in 0..Spatial::<D>::LEN {
                (factors[0][i], factors[1][i]) = (row.at(i).widened(), velocity.at(i).widened());
            }
            parts[side] = dot::<D, _>(&factors[0], &factors[1]);
        }
        parts[0] + parts[1]
    }

    /// Adds the changes of velocity that an impulse gives.
    #[inline(always)]
    pub(super) fn push(&self, impulse: L::Double, changes: &mut [BlockVector<D, L::Double>]) {
        for side in 0..2 {
            if let Some(change) = changes.get_mut(self.nodes[side] as usize) {
                add_scaled::<D, _>(change, &self.weighted[side], impulse);
            }
        }
    }

    /// The speed that these changes of velocity add.
    #[inline(always)]
    pub(super) fn gained(&self, changes: &[BlockVector<D, L::Double>]) -> L::Double {
        let mut sum = self.impulse.zero();
        for side in 0..2 {
            if let Some(change) = changes.get(self.nodes[side] as usize) {
                sum += dot::<D, _>(&self.weighted[side], change);
            }
        }
        sum
    }

    /// Sets the Jacobian to act along `direction`, at an arm from each node's centre of mass.
    #[inline(always)]
    pub(super) fn act_along(&mut self, direction: Vector<D, L>, arms: [Vector<D, L>; 2]) {
        self.jacobian = [Motion::acting_at(arms[0], -direction), Motion::acting_at(arms[1], direction)];
    }

    /// Makes the row rigid for the next solve. It gives way only by its impulse's difference from the guess, over
    /// `stiffness`.
    #[inline(always)]
    pub fn ask_rigid(&mut self, bias: L, mut stiffness: L::Double, bound: Bound) {
        /// The largest stiffness, as a multiple of the row's own mass. Beside a stiffer row, rounding would take the
        /// mass of a light node out of the matrix.
        const MAX_STIFFNESS: f64 = 1e11;
        let (most, ratio) = (stiffness.splat(MAX_STIFFNESS), stiffness * self.inverse_mass);
        if most.any_below(ratio) {
            stiffness = most.select_lt(ratio, most / self.inverse_mass, stiffness);
        }
        self.ask(self.impulse, bias, stiffness, bound);
    }

    #[inline(always)]
    pub fn ask(&mut self, preload: L::Double, bias: L, stiffness: L::Double, bound: Bound) {
        (self.preload, self.bias, self.stiffness, self.bound) = (preload, bias, stiffness, bound);
    }

    /// Makes the row follow its law, unclamped. Returns whether that changes the matrix.
    #[inline(always)]
    pub(super) fn set_free(&mut self) -> bool {
        let was_sliding = self.state.slide.take().is_some();
        self.state.base = self.preload;
        let slope = std::mem::replace(&mut self.state.slope, self.stiffness);
        (slope - self.stiffness).magnitude().any() || was_sliding
    }
}

impl<D: Dimension> Row<D> {
    /// One node's part of the Jacobian.
    #[inline(always)]
    pub(super) fn part(&self, side: usize) -> Spatial<D> {
        self.jacobian[side].lane(0)
    }

    /// How far the shifts of this substep's bounces have moved the row's coordinate.
    #[inline(always)]
    pub(super) fn shift_at(&self, nodes: &[Node<D>]) -> f32 {
        (0..2).map(|side| self.jacobian[side].dot(&nodes[self.nodes[side] as usize].shift)).sum()
    }

    #[inline(always)]
    pub(super) fn push_along(&mut self, direction: D::Vector, arms: [D::Vector; 2]) {
        self.act_along(Columns::splat(0.0, direction), arms.map(|arm| Columns::splat(0.0, arm)));
    }

    #[inline(always)]
    pub(super) fn turn_about(&mut self, axis: D::Angular) {
        self.jacobian = [-axis, axis].map(|axis| Spatial::new(D::Vector::ZERO, axis).into());
    }

    /// Holds the impulse at what has been applied, so that the row takes no part in the next solve.
    #[inline(always)]
    pub fn hold(&mut self) {
        self.impulse = self.applied;
        self.ask(0.0, 0.0, 0.0, Bound::Between(self.applied, self.applied));
    }
}

#[inline(always)]
pub(super) fn coupling<D: Dimension, N: Number>(a: &[BlockVector<D, N>; 2], b: &[BlockVector<D, N>; 2]) -> N {
    dot::<D, N>(&a[0], &b[0]) + dot::<D, N>(&a[1], &b[1])
}

/// What the rows are being solved for.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// The velocities that carry the bodies through a substep, after the forces have acted for `span` seconds.
    Move { span: f32 },
    /// The velocities at the end of the step. This stage goes on with the impulses of the last move, for `extra`
    /// seconds more, and so for `span` in all.
    Settle { span: f32, extra: f32 },
    /// The impulses of a bounce.
    Impact,
    /// A displacement that undoes overlap and joint error.
    Recover,
}

impl Stage {
    /// The time for which the forces act, in s.
    #[inline(always)]
    pub fn span(self) -> f32 {
        match self {
            Self::Move { span } | Self::Settle { span, .. } => span,
            Self::Impact | Self::Recover => 0.0,
        }
    }
}
