//! One scalar constraint between two bodies.

use std::ops::Range;

use crate::math::{Dimension, Linear, Spatial};

/// A velocity times the square root of its body's mass matrix, or an impulse divided by it. In these coordinates
/// every body has unit mass, and the kinetic energy is half the squared length.
pub type Weighted = [f64; 6];

#[inline(always)]
pub fn dot<D: Dimension>(a: &Weighted, b: &Weighted) -> f64 {
    if D::AXES == 2 {
        return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    }
    (a[0] * b[0] + a[2] * b[2] + a[4] * b[4]) + (a[1] * b[1] + a[3] * b[3] + a[5] * b[5])
}

#[inline(always)]
pub fn add_scaled<D: Dimension>(sum: &mut Weighted, term: &Weighted, factor: f64) {
    for i in 0..Spatial::<D>::LEN {
        sum[i] += term[i] * factor;
    }
}

/// What a row's impulse may be.
#[derive(Clone, Debug, PartialEq)]
pub enum Bound {
    /// Anything.
    None,
    Between(f64, f64),
    /// With those of the rows after it, `rows` in all, a vector no longer than `radius`.
    Ball {
        rows: u8,
        radius: f64,
    },
    /// The same, with a radius of `coefficient` times the impulses of the rows `normals`.
    Friction {
        rows: u8,
        coefficient: f64,
        normals: Range<u32>,
    },
    /// That of an earlier row.
    Shared,
}

impl Bound {
    pub const IDLE: Self = Self::Between(0.0, 0.0);
    pub const PUSHES: Self = Self::Between(0.0, f64::INFINITY);
    pub const PULLS: Self = Self::Between(f64::NEG_INFINITY, 0.0);

    /// How many rows it bounds.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        match *self {
            Self::Ball { rows, .. } | Self::Friction { rows, .. } => rows.into(),
            Self::None | Self::Between(..) | Self::Shared => 1,
        }
    }
}

/// Asks for speed + bias + compliance × impulse = 0, as far as its bound allows.
#[derive(Clone)]
pub struct Row<D: Dimension> {
    pub bodies: [u32; 2],
    /// Its speed is the sum of each times its body's velocity.
    pub jacobian: [Spatial<D>; 2],
    pub bias: f32,
    /// A speed that is too small to matter.
    pub tolerance: f32,
    pub compliance: f64,
    /// The share by which its diagonal is raised for factoring. That slows the solve, and does not change its answer.
    pub regularization: f32,
    pub bound: Bound,
    /// A guess before a solve, and the answer after it.
    pub impulse: f64,
    /// The impulse that the bodies' velocities already hold.
    pub applied: f64,
    /// N or N m, in the last substep, for the next guess.
    pub force: f32,
    /// All that it has given in this step.
    pub total_impulse: f32,
}

impl<D: Dimension> Row<D> {
    pub fn new(bodies: [u32; 2], tolerance: f32, force: f32) -> Self {
        Self {
            bodies,
            jacobian: [Spatial::ZERO; 2],
            bias: 0.0,
            tolerance,
            compliance: 0.0,
            regularization: 0.0,
            bound: Bound::IDLE,
            impulse: 0.0,
            applied: 0.0,
            force,
            total_impulse: 0.0,
        }
    }

    /// Along `direction`, at an arm from each body's centre of mass.
    #[inline(always)]
    pub fn push_along(&mut self, direction: D::Vector, arms: [D::Vector; 2]) {
        self.jacobian = [Spatial::acting_at(arms[0], -direction), Spatial::acting_at(arms[1], direction)];
    }

    #[inline(always)]
    pub fn turn_about(&mut self, axis: D::Angular) {
        self.jacobian = [Spatial::new(D::Vector::ZERO, -axis), Spatial::new(D::Vector::ZERO, axis)];
    }

    /// Takes part in the next solve so, with no compliance.
    #[inline(always)]
    pub fn ask(&mut self, bias: f32, bound: Bound) {
        self.bias = bias;
        self.bound = bound;
        self.compliance = 0.0;
    }
}

/// What the rows are being solved for.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// The velocities that carry the bodies through a substep of this length, for the first half of its impulses.
    Move(f32),
    /// The velocities at its end, for the whole of its impulses.
    Settle(f32),
    /// The impulses of a bounce.
    Impact,
    /// A displacement that undoes overlap and joint error.
    Recover,
}
