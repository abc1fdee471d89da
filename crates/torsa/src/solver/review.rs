//! What an island's loads call for in its next step.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use crate::graph::Effort;

/// The greatest of some numbers that are not negative, whose bits are in the same order as they are.
#[derive(Default)]
struct Greatest(AtomicU32);

impl Greatest {
    #[inline]
    fn raise(&self, value: f32) {
        if value > self.get() {
            self.0.fetch_max(value.to_bits(), Relaxed);
        }
    }

    #[inline]
    fn get(&self) -> f32 {
        f32::from_bits(self.0.load(Relaxed))
    }
}

/// What an island's bodies and constraints made of a step. Nothing in it depends on the order that they speak in.
#[derive(Default)]
pub struct Review {
    /// The substeps that would bear the load of its contacts, and those that would keep them from sinking in visibly.
    contact_substeps: Greatest,
    least_substeps: Greatest,
    /// Those that would bear the load of its joints, and as much of that as its weight accounts for.
    joint_substeps: Greatest,
    joint_weight_substeps: Greatest,
    spin_substeps: Greatest,
    /// Whether any of its bodies met at speed.
    is_struck: AtomicBool,
}

impl Review {
    #[inline]
    pub fn note_contact(&self, [substeps, least_substeps]: [f32; 2], is_struck: bool) {
        self.contact_substeps.raise(substeps);
        self.least_substeps.raise(least_substeps);
        if is_struck && !self.is_struck.load(Relaxed) {
            self.is_struck.store(true, Relaxed);
        }
    }

    #[inline]
    pub fn note_joint(&self, [substeps, for_weight]: [f32; 2]) {
        self.joint_weight_substeps.raise(for_weight);
        self.joint_substeps.raise(substeps);
    }

    #[inline]
    pub fn note_spin(&self, substeps: u32) {
        self.spin_substeps.raise(substeps as f32);
    }

    pub fn effort(&self) -> Effort {
        let (load, least) = (self.contact_substeps.get(), self.least_substeps.get());
        let is_struck = self.is_struck.load(Relaxed);
        Effort {
            load_substeps: if is_struck {
                least.min(load).max(self.joint_weight_substeps.get())
            } else {
                load.max(self.joint_substeps.get())
            },
            least_substeps: if is_struck { 0.0 } else { least },
            spin_substeps: self.spin_substeps.get() as u32,
        }
    }
}
