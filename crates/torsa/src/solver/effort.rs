//! How much work an island gets.
//!
//! In the iterative solver a constraint is a spring whose frequency ω is a share of the substep rate, so under a force
//! F it gives way by F (1/m₁ + 1/m₂) / ω². After each step its constraints say in a [`Review`] whether that showed. If
//! so the island takes more substeps from then on, and a small one that is strained has the step taken again by the
//! direct solver.

use std::f32::consts::TAU;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use super::plan::Island;
use crate::body::Body;
use crate::math::{Dimension, Linear};
use crate::settings::{Settings, SpinSubsteps};
use crate::tuning::{CONTACT_FREQUENCY_SHARE, SUBSTEPS};
use crate::wide::{Lanes, Single};

/// How far a contact may give way, in touch distances, before its island takes more substeps.
const CONTACT_SAG: f32 = 5.0;
/// That is at most this share of the smaller collider's half width, so that dice stack as crates do.
const MAX_SAG_SHARE: f32 = 0.01;
/// m. The same for an island that is too large for that.
pub const VISIBLE_SAG: f32 = 0.004;
/// m. The same for a joint.
pub const JOINT_SAG: f32 = 0.002;

/// In touch distances. A contact that ends a step this deep strains its island.
pub const CONTACT_DEPTH: f32 = 16.0;
/// m/s. So does one that overlaps and still closes this fast, or that stopped a blow and opens this fast.
pub const CLOSING_SPEED: f32 = 0.15;
/// m and rad. So does a joint that is off by this much.
pub const JOINT_GAP: f32 = 0.008;
pub const JOINT_SKEW: f32 = 0.1;

/// More substeps than this cost more than the direct solver does.
const DIRECT_LOAD_SUBSTEPS: f32 = 32.0;
/// The most manifolds that the direct solver is given. Its cost grows with their cube in a pile.
const MAX_DIRECT_CONTACTS: usize = 48;
/// The same for joints that close loops.
const MAX_DIRECT_LOOPS: usize = 16;
/// An island gets less effort only once its load calls for under this share of what it has. Nearer 1, it would go to
/// and fro, and each change would shake it.
pub const HYSTERESIS: f32 = 0.7;
/// The most substeps that load calls for.
const MAX_LOAD_SUBSTEPS: f32 = 128.0;
/// An island takes no extra substeps past this many times its constraints, so that no pile can stall a game.
const CALM_BUDGET: usize = 65536;
/// The same while things fall on it or spin in it, when a little give does not show.
const BUSY_BUDGET: usize = 8192;
/// 1/s. How fast the demand for substeps is forgotten. More lets a swinging load outrun it.
const DEMAND_DECAY_RATE: f32 = 1.0;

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
    pub spin_substeps: Greatest,
    /// Past 1, the iterative solver's step is not good enough.
    pub strain: Greatest,
    /// The same for blows that rebound. It counts only in a powered island, whose energy cannot be audited.
    pub rebound: Greatest,
    /// Whether any of its bodies met at speed.
    pub is_struck: Flag,
    /// Whether a motor, a spring, a conveyor or a moving kinematic body may have done work on it.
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

    /// The substeps that the island's load calls for from now on.
    pub fn demand(&self, island: &Island, dt: f32) -> f32 {
        let within = |budget: usize, substeps: &Greatest| substeps.get().min(island.affordable(budget) as f32);
        let calm = if self.is_struck.is_raised() { 0.0 } else { within(CALM_BUDGET, &self.least_substeps) };
        let wanted = within(BUSY_BUDGET, &self.load_substeps).max(calm).min(MAX_LOAD_SUBSTEPS);
        let remembered = (island.demand / (1.0 + DEMAND_DECAY_RATE * dt)).max(wanted / HYSTERESIS);
        remembered.min(island.demand).max(wanted)
    }
}

impl Island {
    pub fn constraints(&self) -> usize {
        self.contacts + self.joints
    }

    pub fn suits_direct_solver(&self) -> bool {
        self.contacts <= MAX_DIRECT_CONTACTS && self.joints <= self.bodies.len() + MAX_DIRECT_LOOPS
    }

    /// A loop of contacts can share a load in many ways, which the direct solver is slow to choose among.
    pub fn bears_load_directly(&self) -> bool {
        self.suits_direct_solver() && self.contacts <= self.bodies.len()
    }

    /// Whether its load could get it more substeps.
    pub fn can_stiffen(&self) -> bool {
        self.affordable(CALM_BUDGET) > SUBSTEPS
    }

    /// Powers of two let islands share groups.
    fn affordable(&self, budget: usize) -> u32 {
        1 << (budget / self.constraints().max(1)).max(1).ilog2()
    }

    /// For its demand, and for the substeps that its fastest spin calls for.
    pub fn granted_substeps<D: Dimension>(&self, for_spin: u32, settings: &Settings<D>) -> u32 {
        let demand = if self.bears_load_directly() { self.demand.min(DIRECT_LOAD_SUBSTEPS) } else { self.demand };
        // A mean of equal demands may be rounded up.
        let for_load = ((0.999 * demand).ceil() as u32).next_power_of_two().min(self.affordable(CALM_BUDGET));
        let for_spin = match settings.spin_substeps {
            SpinSubsteps::Precise => for_spin.next_power_of_two(),
            SpinSubsteps::MaxAngle(_) => for_spin.next_power_of_two().min(self.affordable(BUSY_BUDGET)),
        };
        settings.substeps.unwrap_or(for_load.max(for_spin).max(SUBSTEPS))
    }
}

#[inline]
pub fn substeps_for_spin<D: Dimension>(body: &Body<D>, settings: &Settings<D>, dt: f32) -> u32 {
    settings.spin_substeps.count(body.velocity.angular.length(), dt)
}

/// The substeps at which a body that has borne no load yet could bear its like. Dice would else sink in their first step.
pub fn first_demand<D: Dimension>(body: &Body<D>, settings: &Settings<D>, dt: f32) -> f32 {
    let acceleration = Single(2.0 * settings.gravity.length());
    let sag = Single((MAX_SAG_SHARE * body.thickness).max(f32::MIN_POSITIVE));
    substeps_for_load(acceleration, sag, CONTACT_FREQUENCY_SHARE, dt).0.min(MAX_LOAD_SUBSTEPS)
}

/// The substeps at which a constraint with this acceleration, F (1/m₁ + 1/m₂), gives way by `sag`.
#[inline(always)]
pub fn substeps_for_load<L: Lanes>(acceleration: L, sag: L, frequency_share: f32, dt: f32) -> L {
    (acceleration / sag).square_root() * (dt / (TAU * frequency_share))
}

/// How far a contact may give way under a column of `storeys` bodies.
///
/// A column of n bodies of width s buckles unless ω² > 1.3 g n³ / s (Greenhill 1881). This leaves a factor of two.
#[inline(always)]
pub fn sag_under<L: Lanes>(storeys: L, tolerance: L, thickness: L) -> L {
    let share = (storeys.filled(1.5) / (storeys * storeys)).at_most(storeys.filled(MAX_SAG_SHARE));
    (tolerance * CONTACT_SAG).at_most(thickness * share)
}
