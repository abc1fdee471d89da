//! How an island fared in the iterative solver. One that is small and strained has its step taken again, directly.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use crate::graph::{DIRECT_LOAD_SUBSTEPS, Effort};

/// In touch distances. A contact that ends a step this deep strains its island.
pub const CONTACT_DEPTH: f32 = 16.0;
/// m/s. So does one that overlaps and still closes this fast, or that stopped a blow and opens this fast.
pub const CLOSING_SPEED: f32 = 0.15;
/// m and rad. So does a joint that is off by this much.
pub const JOINT_GAP: f32 = 0.008;
pub const JOINT_SKEW: f32 = 0.1;

/// The greatest of some numbers that are not negative, whose bits are in the same order as they are.
#[derive(Default)]
pub struct Greatest(AtomicU32);

impl Greatest {
    /// What is not a number counts as infinite.
    #[inline]
    pub fn raise(&self, value: f32) {
        let value = value.min(f32::INFINITY);
        if value > self.get() {
            self.0.fetch_max(value.to_bits(), Relaxed);
        }
    }

    #[inline]
    pub fn get(&self) -> f32 {
        f32::from_bits(self.0.load(Relaxed))
    }
}

#[derive(Default)]
pub struct Flag(AtomicBool);

impl Flag {
    #[inline]
    pub fn raise(&self) {
        if !self.is_raised() {
            self.0.store(true, Relaxed);
        }
    }

    #[inline]
    pub fn is_raised(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// What an island's bodies and constraints made of a step. Nothing in it depends on the order that they speak in.
#[derive(Default)]
pub struct Review {
    /// The substeps that would bear its load.
    pub load_substeps: Greatest,
    /// Those that would keep its contacts from sinking in visibly, which is all that a large island is given.
    pub least_substeps: Greatest,
    /// Those that would bear the load of its joints alone.
    pub joint_substeps: Greatest,
    pub spin_substeps: Greatest,
    /// Past 1, the iterative solver's step is not good enough.
    pub strain: Greatest,
    /// The same for contacts that still close. It counts only in an island with few loops.
    pub closing: Greatest,
    /// The same for blows that rebound. It counts only in a powered island, whose energy cannot be audited.
    pub rebound: Greatest,
    /// Whether any of its bodies met at speed.
    pub is_struck: Flag,
    /// Whether a motor, a spring, a conveyor, a bumper, a dominant body or a moving kinematic one may have done work on it.
    pub is_powered: Flag,
    /// Whether the iterative solver's step is of no use at all.
    pub has_diverged: Flag,
    /// Whether it has been advanced already, by the direct solver or by being held.
    pub is_solved: Flag,
}

impl Review {
    /// Past 1, its load calls for substeps that cost more than the direct solver does.
    pub fn load_strain(&self) -> f32 {
        self.load_substeps.get() / DIRECT_LOAD_SUBSTEPS
    }

    pub fn effort(&self) -> Effort {
        let (load, least) = (self.load_substeps.get(), self.least_substeps.get());
        let is_struck = self.is_struck.is_raised();
        // Blows pass, but what is pushed stays loaded.
        let is_passing = is_struck && !self.is_powered.is_raised();
        Effort {
            load_substeps: if is_passing { least.max(self.joint_substeps.get()).min(load) } else { load },
            least_substeps: if is_struck { 0.0 } else { least },
            spin_substeps: self.spin_substeps.get() as u32,
        }
    }
}
