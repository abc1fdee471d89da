//! How much work an island gets.
//!
//! In the iterative solver a constraint is a spring whose frequency ω is a share of the substep rate, so under a force
//! F it gives way by F (1/m₁ + 1/m₂) / ω². An island whose load would make that show takes more substeps, or goes to
//! the direct solver if it is small.

use std::f32::consts::TAU;

use super::layout::{Island, IslandKind};
use crate::base::tuning::{CONTACT_FREQUENCY_SHARE, SUBSTEPS};
use crate::math::wide::{Lanes, Single};
use crate::math::{Dimension, Linear};
use crate::model::{Body, Settings, SpinSubsteps};

/// How far a contact may give way, in touch distances, before its island takes more substeps.
const CONTACT_DEFLECTION: f32 = 5.0;
/// That is at most this share of the smaller collider's half width, so that dice stack as crates do.
const MAX_DEFLECTION_SHARE: f32 = 0.01;
/// m. How far one may give way in a large island, which cannot afford the substeps for those.
pub const VISIBLE_DEFLECTION: f32 = 0.004;
/// m. How far a joint may.
pub const JOINT_DEFLECTION: f32 = 0.002;

/// More substeps than this cost more than the direct solver does.
pub const DIRECT_LOAD_SUBSTEPS: f32 = 32.0;
/// The most manifolds that the direct solver is given. Its cost grows with their cube in a pile.
const MAX_DIRECT_CONTACTS: usize = 48;
/// The same for joints that close loops.
const MAX_DIRECT_LOOPS: usize = 16;
/// An island has few loops of constraints, counting those through the ground, if it has no more than a cart on four wheels.
const FEW_LOOPS: usize = 3;
/// An island gets less effort only once its load calls for under this share of what it has. Nearer 1, it would go to
/// and fro, and each change would shake it.
pub const HYSTERESIS: f32 = 0.7;
/// The most substeps that load calls for.
const MAX_LOAD_SUBSTEPS: f32 = 128.0;
/// An island takes no extra substeps past this many times its constraints, so that no pile can stall a game.
const CALM_BUDGET: usize = 32768;
/// The same while things fall on it or spin in it, when a little give does not show.
const BUSY_BUDGET: usize = 8192;
/// 1/s. How fast the demand for substeps is forgotten. More lets a swinging load outrun it.
const DEMAND_DECAY_RATE: f32 = 2.0;
/// A mean of equal demands may be rounded up, which must not add substeps.
const MEAN_ROUNDING: f32 = 0.999;

/// The substeps that an island's step called for.
pub struct Effort {
    /// To bear its load. While things fall on it, only so that its contacts do not sink in visibly.
    pub load_substeps: f32,
    /// To keep its contacts from sinking in visibly. Zero while things fall on it, since a large one cannot afford that then.
    pub least_substeps: f32,
    pub spin_substeps: u32,
}

impl Island {
    /// The substeps that its load calls for from now on.
    pub fn next_demand(&self, effort: &Effort, dt: f32) -> f32 {
        let for_load = effort.load_substeps.min(self.affordable(BUSY_BUDGET) as f32);
        let for_calm = effort.least_substeps.min(self.affordable(CALM_BUDGET) as f32);
        let wanted = for_load.max(for_calm).min(MAX_LOAD_SUBSTEPS);
        let remembered = (self.demand / (1.0 + DEMAND_DECAY_RATE * dt)).max(wanted / HYSTERESIS);
        remembered.min(self.demand).max(wanted)
    }

    pub fn constraints(&self) -> usize {
        self.contacts + self.joints
    }

    pub fn choose_kind<D: Dimension>(&self, settings: &Settings<D>) -> IslandKind {
        let is_delicate = self.is_mounted || self.has_servo || self.contacts == 0 && !self.has_losses;
        match self.joints {
            0 => IslandKind::Pile,
            _ if is_delicate && self.suits_direct_solver() && settings.substeps.is_none() => IslandKind::Mechanism,
            _ => IslandKind::Jointed,
        }
    }

    pub fn suits_direct_solver(&self) -> bool {
        self.contacts <= MAX_DIRECT_CONTACTS && self.joints <= self.bodies.len() + MAX_DIRECT_LOOPS
    }

    /// Loops can share a load in many ways, which the direct solver is slow to choose among, and over which soft
    /// contacts soon spread an error.
    pub fn has_few_loops(&self) -> bool {
        self.constraints() <= self.bodies.len() + FEW_LOOPS
    }

    /// A steady load is borne in every step, and so only where contacts alone close no loop.
    pub fn bears_load_directly(&self) -> bool {
        self.suits_direct_solver() && self.has_few_loops() && self.contacts <= self.bodies.len()
    }

    /// Whether its load could get it more substeps.
    pub fn can_stiffen(&self) -> bool {
        self.affordable(CALM_BUDGET) > SUBSTEPS
    }

    fn affordable(&self, budget: usize) -> u32 {
        1 << (budget / self.constraints().max(1)).max(1).ilog2()
    }

    /// For its demand, and for the substeps that its fastest spin calls for.
    pub fn granted_substeps<D: Dimension>(&self, for_spin: u32, settings: &Settings<D>) -> u32 {
        let demand = if self.bears_load_directly() { self.demand.min(DIRECT_LOAD_SUBSTEPS) } else { self.demand };
        let for_load = next_common_count((MEAN_ROUNDING * demand).ceil() as u32).min(self.affordable(CALM_BUDGET));
        let for_spin = match settings.spin_substeps {
            SpinSubsteps::Precise => for_spin.next_power_of_two(),
            SpinSubsteps::MaxAngle(_) => for_spin.next_power_of_two().min(self.affordable(BUSY_BUDGET)),
        };
        settings.substeps.unwrap_or(for_load.max(for_spin).max(SUBSTEPS))
    }
}

/// To 4, 6, 8, 12, 16 and so on, which are few enough for islands to share groups.
fn next_common_count(substeps: u32) -> u32 {
    let power = substeps.next_power_of_two();
    if substeps <= power / 4 * 3 { power / 4 * 3 } else { power }
}

#[inline]
pub fn substeps_for_spin<D: Dimension>(body: &Body<D>, settings: &Settings<D>, dt: f32) -> u32 {
    settings.spin_substeps.count(body.velocity.angular.length(), dt)
}

/// The substeps at which a body that has borne no load yet could bear its like. Dice would else sink in their first step.
pub fn first_demand<D: Dimension>(body: &Body<D>, settings: &Settings<D>, dt: f32) -> f32 {
    let acceleration = Single(2.0 * settings.gravity.length());
    let deflection = Single((MAX_DEFLECTION_SHARE * body.thickness).max(f32::MIN_POSITIVE));
    substeps_for_load(acceleration, deflection, CONTACT_FREQUENCY_SHARE, dt).0.min(MAX_LOAD_SUBSTEPS)
}

/// The substeps at which a constraint with this acceleration, F (1/m₁ + 1/m₂), gives way by `deflection`.
#[inline(always)]
pub fn substeps_for_load<L: Lanes>(acceleration: L, deflection: L, frequency_share: f32, dt: f32) -> L {
    (acceleration / deflection).square_root() * (dt / (TAU * frequency_share))
}

/// How far a contact may give way under a column of `storeys` bodies.
///
/// A column of n bodies of width s buckles unless ω² > 1.3 g n³ / s (Greenhill 1881). This leaves a factor of two.
#[inline(always)]
pub fn allowed_deflection<L: Lanes>(storeys: L, tolerance: L, thickness: L) -> L {
    let share = (storeys.filled(1.5) / (storeys * storeys)).at_most(storeys.filled(MAX_DEFLECTION_SHARE));
    (tolerance * CONTACT_DEFLECTION).at_most(thickness * share)
}
