//! Telling which pairs are due for the narrow phase, without reading them or their bodies.
//!
//! A pile has several pairs for each contact, and waiting for memory would be most of their cost. So all that this
//! takes is in two small tables: a [`Watch`] for each pair and a [`Drift`] for each awake body.

use super::Pair;
use crate::collider::Collider;
use crate::math::{Dimension, Linear, Spatial};

#[derive(Clone, Copy, Debug)]
pub struct Watch {
    /// The indices of the bodies' ids.
    pub bodies: [u32; 2],
    /// How much further the bodies can move before the manifolds must be made anew.
    pub budget: f32,
    pub is_sensor: bool,
    pub hold: Hold,
    /// Pairs of like shapes take the same branches, and so are quicker one after another.
    pub likeness: u8,
}

/// What the solver is to hold of a pair.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hold {
    /// And it holds nothing now.
    Nothing,
    /// One manifold, as it does now, with this many points.
    Single(u8),
    /// Only the pair can say.
    Other,
}

impl Hold {
    #[inline(always)]
    pub fn of<D: Dimension>(pair: &Pair<D>) -> Self {
        match (pair.active, pair.planned) {
            (0, 0) => Self::Nothing,
            (1, 1) => Self::Single(pair.manifolds[0].points().len() as u8),
            _ => Self::Other,
        }
    }
}

impl Watch {
    pub const LIKENESSES: usize = 16;

    pub fn new<D: Dimension>(a: &Collider<D>, b: &Collider<D>) -> Self {
        Self {
            bodies: [a.body.index() as u32, b.body.index() as u32],
            budget: 0.0,
            is_sensor: a.options.sensor || b.options.sensor,
            hold: Hold::Nothing,
            likeness: 4 * a.options.shape.family() + b.options.shape.family(),
        }
    }

    /// Has the manifolds made anew in the next step.
    #[inline]
    pub fn expire(&mut self) {
        self.budget = 0.0;
        self.hold = if self.hold == Hold::Nothing { Hold::Nothing } else { Hold::Other };
    }

    /// Counts the last step's motion, and says whether this step's would be too much. A sensor counts its own.
    #[inline(always)]
    pub fn is_due<D: Dimension>(&mut self, [a, b]: [&Drift<D>; 2]) -> bool {
        let [past, coming] = [0, 1].map(|step| (b.0[step].0 - a.0[step].0).length() + a.0[step].1 + b.0[step].1);
        self.budget -= past * f32::from(!self.is_sensor);
        self.is_sensor | (self.budget <= coming)
    }
}

/// A body's shift, and the most that its turning moves any point: in the last step, and as foreseen for this one.
#[derive(Clone, Copy, Default)]
pub struct Drift<D: Dimension>([(D::Vector, f32); 2]);

impl<D: Dimension> Drift<D> {
    #[inline(always)]
    pub fn new(motions: [Spatial<D>; 2], reach: f32) -> Self {
        Self(motions.map(|motion| (motion.linear, motion.angular.length() * reach)))
    }
}
