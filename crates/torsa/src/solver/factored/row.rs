//! One scalar constraint between two bodies.

use std::ops::Range;

use super::node::Node;
use crate::math::sparse::{BlockVector, Pattern, dot, zero_vector};
use crate::math::{Dimension, Linear, Spatial};

/// What a row's impulse may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    /// Anything.
    None,
    Between(f64, f64),
    /// With those of the rows after it, `rows` in all, a vector no longer than `radius`.
    Ball {
        rows: u8,
        radius: f64,
    },
    /// The same, with a radius of `coefficient` times the impulses of `normals` rows from `first_normal` on.
    Friction {
        rows: u8,
        normals: u8,
        first_normal: u32,
        coefficient: f32,
    },
    /// That of an earlier row.
    Shared,
}

impl Bound {
    pub const PUSHES: Self = Self::Between(0.0, f64::INFINITY);
    pub const PULLS: Self = Self::Between(f64::NEG_INFINITY, 0.0);

    /// The rows whose impulses its radius follows, and the coefficient.
    #[inline(always)]
    pub fn normals(&self) -> (Range<usize>, f64) {
        let Self::Friction { normals, first_normal, coefficient, .. } = *self else { return (0..0, 0.0) };
        (first_normal as usize..first_normal as usize + usize::from(normals), coefficient.into())
    }

    /// How many rows it bounds.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        match *self {
            Self::Ball { rows, .. } | Self::Friction { rows, .. } => rows.into(),
            Self::None | Self::Between(..) | Self::Shared => 1,
        }
    }
}

/// Its impulse is `preload` - `stiffness` (speed + `bias`), as far as its bound allows.
#[derive(Clone)]
pub struct Row<D: Dimension> {
    pub nodes: [u32; 2],
    /// The block of the matrix that couples them.
    pub(super) block: Option<u32>,
    /// Its speed is the sum of each times its node's velocity.
    pub jacobian: [Spatial<D>; 2],
    pub bias: f32,
    /// kg or kg m²
    pub stiffness: f64,
    pub preload: f64,
    pub bound: Bound,
    /// A speed that is too small to matter.
    pub tolerance: f32,
    /// As the last solve left it.
    pub speed: f32,
    /// A guess before a solve, and the answer after it.
    pub impulse: f64,
    /// The impulse that the nodes' velocities already hold.
    pub applied: f64,
    /// N or N m, in the last substep.
    pub force: f32,
    /// The speed that a unit impulse gives.
    pub inverse_mass: f64,
    /// Whether it is a joint's lock.
    pub(super) is_lock: bool,
    /// The Jacobian, in coordinates in which every node has unit mass.
    pub(super) weighted: [BlockVector<D>; 2],
    pub(super) state: State,
}

/// A row's part in the linear system that is being solved.
#[derive(Clone, Copy, Default)]
pub(super) struct State {
    /// When the solve began.
    pub first_speed: f64,
    /// The impulse is `base` - `slope` (speed + bias), less any part of that along `direction`.
    pub base: f64,
    pub slope: f64,
    /// Its component of the direction of a ball's impulse, while that is at its radius.
    pub direction: f64,
    pub is_saturated: bool,
    /// Whether it has reached its bound in this solve.
    pub was_released: bool,
}

impl<D: Dimension> Row<D> {
    pub fn new(nodes: [u32; 2], pattern: &Pattern, tolerance: f32, force: f32) -> Self {
        Self {
            nodes,
            block: pattern.block_between(nodes),
            jacobian: [Spatial::ZERO; 2],
            bias: 0.0,
            stiffness: 0.0,
            preload: 0.0,
            bound: Bound::Between(0.0, 0.0),
            tolerance,
            speed: 0.0,
            impulse: 0.0,
            applied: 0.0,
            force,
            inverse_mass: 0.0,
            is_lock: false,
            weighted: [zero_vector::<D>(); 2],
            state: State::default(),
        }
    }

    /// Takes up a new Jacobian, or new masses.
    #[inline(always)]
    pub(super) fn weigh(&mut self, nodes: &[Node<D>]) {
        for side in 0..2 {
            self.weighted[side] = nodes[self.nodes[side] as usize].weighted(self.jacobian[side]);
        }
        self.inverse_mass = coupling::<D>(&self.weighted, &self.weighted);
    }

    /// Rows that repeat each other must agree on their speeds far more closely than `f32` would have them.
    #[inline(always)]
    pub(super) fn speed_at(&self, nodes: &[Node<D>]) -> f64 {
        let part = |side: usize| {
            let (row, velocity) = (&self.jacobian[side], &nodes[self.nodes[side] as usize].velocity);
            (0..Spatial::<D>::LEN).map(|i| f64::from(row.at(i)) * f64::from(velocity.at(i))).sum::<f64>()
        };
        part(0) + part(1)
    }

    /// How far the shifts of this substep's bounces have moved it.
    #[inline(always)]
    pub(super) fn shift_at(&self, nodes: &[Node<D>]) -> f32 {
        (0..2).map(|side| self.jacobian[side].dot(&nodes[self.nodes[side] as usize].shift)).sum()
    }

    /// Along `direction`, at an arm from each node's centre of mass.
    #[inline(always)]
    pub fn push_along(&mut self, direction: D::Vector, arms: [D::Vector; 2]) {
        self.jacobian = [Spatial::acting_at(arms[0], -direction), Spatial::acting_at(arms[1], direction)];
    }

    #[inline(always)]
    pub fn turn_about(&mut self, axis: D::Angular) {
        self.jacobian = [Spatial::new(D::Vector::ZERO, -axis), Spatial::new(D::Vector::ZERO, axis)];
    }

    /// Takes part in the next solve as a rigid row, which gives way only by the difference from its guess over `stiffness`.
    #[inline(always)]
    pub fn ask_rigid(&mut self, bias: f32, stiffness: f64, bound: Bound) {
        /// In times its own mass. Beside a stiffer row, rounding would take the mass of a light node out of the matrix.
        const MAX_STIFFNESS: f64 = 1e11;
        let stiffness =
            if stiffness * self.inverse_mass > MAX_STIFFNESS { MAX_STIFFNESS / self.inverse_mass } else { stiffness };
        self.ask(self.impulse, bias, stiffness, bound);
    }

    #[inline(always)]
    pub fn ask(&mut self, preload: f64, bias: f32, stiffness: f64, bound: Bound) {
        (self.preload, self.bias, self.stiffness, self.bound) = (preload, bias, stiffness, bound);
    }

    /// Takes no part in the next solve.
    #[inline(always)]
    pub fn hold(&mut self) {
        self.impulse = self.applied;
        self.ask(0.0, 0.0, 0.0, Bound::Between(self.applied, self.applied));
    }
}

#[inline(always)]
pub(super) fn coupling<D: Dimension>(a: &[BlockVector<D>; 2], b: &[BlockVector<D>; 2]) -> f64 {
    dot::<D>(&a[0], &b[0]) + dot::<D>(&a[1], &b[1])
}

/// What the rows are being solved for.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// The velocities that carry the bodies through a substep, after the forces have acted for `span` seconds.
    Move { span: f32 },
    /// The velocities at the end of the step. It goes on with the impulses of the last move, for `extra` seconds more, and
    /// so for `span` in all.
    Settle { span: f32, extra: f32 },
    /// The impulses of a bounce.
    Impact,
    /// A displacement that undoes overlap and joint error.
    Recover,
}

impl Stage {
    /// s. How long the forces act for.
    #[inline(always)]
    pub fn span(self) -> f32 {
        match self {
            Self::Move { span } | Self::Settle { span, .. } => span,
            Self::Impact | Self::Recover => 0.0,
        }
    }
}
