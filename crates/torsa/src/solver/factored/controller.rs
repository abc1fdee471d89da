//! Rows whose laws the solver does not know, such as a vehicle's wheels.

use std::sync::{Mutex, PoisonError};

use super::row::{Row, Stage};
use super::scales::Scales;
use crate::base::BodyId;
use crate::math::{Dimension, Spatial};

/// A row as a controller gives it. It stays the same for a step.
#[derive(Clone, Copy, Debug)]
pub struct ControlledRow<D: Dimension> {
    pub bodies: [BodyId; 2],
    /// Each body's part of the Jacobian, about that body's own centre of mass.
    pub jacobian: [Spatial<D>; 2],
    /// The force as the last step ended, in N.
    pub force: f32,
}

/// A source of rows. Each call is given the controller's own rows, in the order that it listed them.
pub trait Controller<D: Dimension>: Send {
    fn list_rows(&self, add: &mut dyn FnMut(ControlledRow<D>));
    /// Gives each row its law for a solve.
    fn ask(&mut self, stage: Stage, scales: &Scales, rows: &mut [Row<D>]);
    /// After an iteration, gives new laws to rows that have no bound, if theirs were not linear. Returns whether it
    /// did.
    fn revise(&mut self, stage: Stage, rows: &mut [Row<D>]) -> bool;
    /// Called once the bodies have moved at the rows' speeds for `h` seconds.
    fn advance(&mut self, h: f32, rows: &[Row<D>]);
    /// Called once the step is done.
    fn finish(&mut self, rows: &[Row<D>]);
}

/// The controllers of a step, by their numbers. Each is used only by the thread that solves its island.
pub trait Controllers<D: Dimension>: Sync {
    fn with(&self, number: usize, call: &mut dyn FnMut(&mut dyn Controller<D>));
}

impl<D: Dimension, C: Controller<D>> Controllers<D> for Vec<Mutex<&mut C>> {
    fn with(&self, number: usize, call: &mut dyn FnMut(&mut dyn Controller<D>)) {
        call(*self[number].lock().unwrap_or_else(PoisonError::into_inner));
    }
}
