//! What an island's loads call for in its next step.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use crate::graph::{Effort, Island};

/// What an island's bodies and constraints report of a step. Nothing in it depends on the order of their reports.
///
/// Each `AtomicU32` holds the bits of a running maximum of non-negative floats, whose bits sort as their values do.
#[derive(Default)]
pub struct Review {
    /// The substeps that would bear the island's load, and those that would do during an impact, when a little
    /// deflection does not show.
    substeps: [AtomicU32; 2],
    spin_substeps: AtomicU32,
    /// The largest force on any constraint in the last substep, in N.
    force: AtomicU32,
    /// Whether any of the island's bodies met at speed.
    is_struck: AtomicBool,
    /// Whether any body is fast enough to cause an impact in the next step.
    is_moving: AtomicBool,
    /// Whether several threads solve the island.
    is_shared: bool,
    /// A copy of [`Island::steady_force`], in N.
    steady_force: f32,
    /// Whether the island was planned for an impact.
    expected_impact: bool,
}

#[inline(always)]
fn read(greatest: &AtomicU32) -> f32 {
    f32::from_bits(greatest.load(Relaxed))
}

impl Review {
    #[inline]
    pub fn new(island: &Island, is_shared: bool) -> Self {
        let expected_impact = island.impact_substeps + island.jam_substeps > 0.0;
        Self { is_shared, steady_force: island.steady_force, expected_impact, ..Self::default() }
    }

    #[inline(always)]
    fn raise(&self, greatest: &AtomicU32, value: f32) {
        let old = read(greatest);
        if !self.is_shared {
            greatest.store(if value > old { value } else { old }.to_bits(), Relaxed);
        } else if value > old {
            greatest.fetch_max(value.to_bits(), Relaxed);
        }
    }

    /// Records the load on one constraint. `substeps` are for when the island is calm, and for when it is struck.
    #[inline(always)]
    pub fn note_load(&self, substeps: [f32; 2], force: f32, is_struck: bool) {
        self.raise(&self.substeps[0], substeps[0]);
        self.raise(&self.substeps[1], substeps[1]);
        self.raise(&self.force, force);
        let was_struck = self.is_struck.load(Relaxed);
        if !self.is_shared || is_struck & !was_struck {
            self.is_struck.store(is_struck | was_struck, Relaxed);
        }
    }

    #[inline(always)]
    pub fn note_spin(&self, substeps: u32) {
        self.raise(&self.spin_substeps, substeps as f32);
    }

    #[inline(always)]
    pub fn note_motion(&self, is_moving: bool) {
        if is_moving {
            self.is_moving.store(true, Relaxed);
        }
    }

    /// The fraction of the island's forces that warm starts the next step. After an impact no force may be more than
    /// the island's steady force, or the sweeps would repeat that impact. All forces are scaled alike, so that they
    /// still balance. All the island's constraints must have been reviewed.
    #[inline(always)]
    pub fn warm_fraction(&self) -> f32 {
        let force = read(&self.force);
        let is_scaled = (self.expected_impact | self.is_struck.load(Relaxed)) & (force > self.steady_force);
        if is_scaled { self.steady_force / force } else { 1.0 }
    }

    #[inline]
    pub fn effort(&self) -> Effort {
        let is_struck = self.is_struck.load(Relaxed);
        let load_substeps = read(&self.substeps[usize::from(is_struck)]);
        let (spin_substeps, is_moving) = (read(&self.spin_substeps) as u32, self.is_moving.load(Relaxed));
        Effort { load_substeps, force: read(&self.force), is_struck, spin_substeps, is_moving }
    }
}
