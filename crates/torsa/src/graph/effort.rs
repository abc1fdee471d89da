//! How much work an island gets. The effort is chosen before its step, from its joints, its last loads and its impacts.
//!
//! A swept constraint is a spring whose frequency ω is a fraction of the substep rate, so under a force F it gives way
//! by F (1/m₁ + 1/m₂) / ω². An island whose load would make that deflection visible takes more substeps, or is factored
//! where that is cheaper.

use std::f32::consts::TAU;

use super::layout::{Island, Plan};
use crate::base::tuning::{BUSY_BUDGET, CALM_BUDGET, CONTACT_FREQUENCY_RATIO, JOINT_FREQUENCY_RATIO, SUBSTEPS};
use crate::math::wide::Real;
use crate::math::{Dimension, Linear, invert_or_zero};
use crate::model::{
    Body, Joint, JointAxis, JointKind, Moved, PULLEY_STOP_FRACTION, Resistance, Settings, SpinSubsteps,
};

/// The deflection of a contact under load, in m, past which its island takes more substeps. A joint is allowed half.
const VISIBLE_DEFLECTION: f32 = 0.004;
/// In a calm island a contact gives way by at most this fraction of the smaller collider's half width, so that dice
/// stack as crates do.
const MAX_DEFLECTION_FRACTION: f32 = 0.01;
/// The distance by which an impact may open a swept joint, in m.
const IMPACT_DEFLECTION: f32 = 0.015;
/// An island gets less effort only once its load calls for under this fraction of what it has. Nearer 1, the plan would
/// oscillate, and each change would shake the island.
const HYSTERESIS: f32 = 0.7;
/// The rate at which the demand for substeps decays, in 1/s. A higher rate lets a swinging load outrun the demand.
const DEMAND_DECAY_RATE: f32 = 2.0;
/// The most substeps that a load or an impact calls for.
pub const MAX_LOAD_SUBSTEPS: f32 = 128.0;
/// The longest substep of an island with joints, in s. At this length a 20 cm pendulum keeps its energy to within 1%.
const LONGEST_JOINT_SUBSTEP: f32 = 0.0042;
/// A rope that snaps taut turns its beads faster than they came, so its swing counts this many times over.
const SWING_WEIGHT: f32 = 2.0;
/// The most restless contacts that are factored. To find which of so many are closed, and which of those slide, may
/// take tens of milliseconds.
const MAX_RESTLESS_CONTACTS: f32 = 256.0;
/// This many restless contacts are worth factoring whatever the masses. With more, as in a tank's track, the active-set
/// search takes several times as long as fine sweeps.
const FEW_RESTLESS_CONTACTS: f32 = 16.0;
/// The most substeps of a swept mechanism. Each of its constraints is allowed that much work, which is about the cost
/// of a factored one in the largest mechanism that is still factored.
const MAX_MECHANISM_SUBSTEPS: f32 = 512.0;
/// An island with more constraints cannot afford to double its substeps for an impact.
pub const MAX_JAMMED_CONSTRAINTS: usize = BUSY_BUDGET / (2 * SUBSTEPS as usize);
/// Sweeps leave so many lanes idle that a small group takes as long as one with this many more constraints.
pub const IDLE_LANES: usize = 24;
/// The work of a factored constraint's substep, where that of a swept one is 1.
pub const FACTORED_WORK: usize = 16;

/// The factor by which loops, which fill the matrix in, or rows that reach or leave their bounds, multiply
/// [`FACTORED_WORK`]. Each of them adds about as much as a sweep over the whole set.
fn work_factor(loops_or_bounds: usize) -> f32 {
    1.0 + loops_or_bounds as f32 / FACTORED_WORK as f32
}

/// The substeps that an island's step called for.
pub struct Effort {
    pub load_substeps: f32,
    /// The largest force on any of the island's constraints, in N.
    pub force: f32,
    /// Whether the island took an impact.
    pub is_struck: bool,
    pub spin_substeps: u32,
    /// Whether an impact could change the island's plan, and any of its bodies is fast enough to cause one.
    pub is_moving: bool,
}

impl Island {
    /// The substeps that the island's load calls for from now on.
    #[inline]
    pub fn next_demand(&self, effort: &Effort, dt: f32) -> f32 {
        let mut wanted = effort.load_substeps;
        if wanted > SUBSTEPS as f32 {
            let (factoring, budget) =
                (self.factoring_demand(), if effort.is_struck { BUSY_BUDGET } else { self.calm_budget(self.factored) });
            let most = if self.is_finely_swept {
                MAX_MECHANISM_SUBSTEPS
            } else if wanted > factoring {
                factoring.max(MAX_LOAD_SUBSTEPS) / HYSTERESIS
            } else {
                self.affordable(budget, 0) as f32
            };
            wanted = wanted.min(most);
        }
        let remembered = (self.demand / (1.0 + DEMAND_DECAY_RATE * dt)).max(wanted / HYSTERESIS);
        remembered.min(self.demand).max(wanted)
    }

    /// Whether motors or springs may now press on the island's swept constraints with more than its steady force.
    #[inline]
    pub fn may_be_overdriven(&self, effort: &Effort) -> bool {
        self.is_driven && self.has_mechanism && self.factored < self.constraints() && effort.force > self.steady_force
    }

    /// The height from the island's lowest centre of mass to its highest, in m.
    #[inline(always)]
    pub fn height(&self) -> f32 {
        self.heights[1] - self.heights[0]
    }

    pub fn constraints(&self) -> usize {
        self.contacts + self.joints
    }

    /// The work of one substep, in swept constraints.
    pub fn work(&self) -> usize {
        self.constraints() + (FACTORED_WORK - 1) * self.factored
    }

    /// The demand past which it is cheaper to factor all the island's constraints than to sweep them.
    pub fn factoring_demand(&self) -> f32 {
        let loops = self.constraints().saturating_sub(self.bodies.len());
        let factoring = (SUBSTEPS as usize * FACTORED_WORK * self.constraints()) as f32 * work_factor(loops);
        // In an island that also has sweeps, factored rows are solved once more in each substep.
        let sweeping = self.constraints() + 3 * FACTORED_WORK / 2 * self.mechanism_constraints + IDLE_LANES;
        // Small islands that are only swept fill each other's idle lanes.
        let least = if self.has_mechanism { 0 } else { 2 * SUBSTEPS };
        (factoring / sweeping as f32).max(least as f32)
    }

    /// The work of factoring an impact, which changes the active set, as a multiple of that of a steady load.
    pub fn impact_cost(&self) -> f32 {
        work_factor(self.constraints())
    }

    /// Whether the island's load calls for all its constraints to be factored.
    pub fn is_overloaded(&self) -> bool {
        // An impact makes all of the island's contacts restless.
        let for_impact = if self.constraints() as f32 <= MAX_RESTLESS_CONTACTS {
            self.jam_substeps / self.impact_cost()
        } else {
            0.0
        };
        let demand = self.demand.max(for_impact);
        if self.has_mechanism {
            return demand.max(self.impact_substeps).max(SUBSTEPS as f32) > self.factoring_demand();
        }
        demand > SUBSTEPS as f32 && demand > self.factoring_demand()
    }

    pub fn jam(&mut self, substeps: f32) {
        self.jam_substeps = self.jam_substeps.max(substeps);
    }

    /// Whether the movable bodies close no loop, so that the factor has no fill.
    pub fn is_tree(&self) -> bool {
        self.constraints() - self.anchors < self.carriers
    }

    /// Whether an impact could get the island more effort. The larger an island is, the fewer substeps it can afford.
    pub fn may_jam(&self) -> bool {
        (1..=MAX_JAMMED_CONSTRAINTS).contains(&self.constraints())
    }

    /// Whether an impact at a contact could change the island's plan.
    pub fn heeds_impacts(&self) -> bool {
        self.contacts > 0 && (self.may_jam() || self.joints > 0)
    }

    /// Whether it is worth factoring this many restless contacts with the island's joints. That is done in several
    /// substeps, and each contact that changes has the limits and the motors found anew. Fewer are worth it where fine
    /// sweeps would do as well.
    pub fn can_factor(&self, contacts: usize, can_sweep_finely: bool) -> bool {
        let work = contacts as f32 * work_factor(2 * self.bounded_joints);
        // To hang the island's whole mass from its lightest link would call for about this many substeps.
        let substeps = (self.mass * self.lightest_link).sqrt();
        let fraction = if can_sweep_finely { (substeps / MAX_LOAD_SUBSTEPS).min(1.0) } else { 1.0 };
        work <= FEW_RESTLESS_CONTACTS.max(fraction * MAX_RESTLESS_CONTACTS)
    }

    /// Whether the island can afford fine sweeps beside `factored` constraints, and those would not be most of the
    /// work.
    pub fn can_sweep_finely(&self, factored: usize) -> bool {
        self.affordable(self.calm_budget(factored), factored) as f32 >= MAX_LOAD_SUBSTEPS
            && FACTORED_WORK * factored <= self.constraints()
    }

    /// Whether a load could get the island more substeps.
    pub fn can_stiffen(&self) -> bool {
        self.affordable(self.calm_budget(self.factored), 0) > SUBSTEPS
    }

    /// The work that the island's load may call for, if `factored` of its constraints are factored.
    fn calm_budget(&self, factored: usize) -> usize {
        CALM_BUDGET + MAX_MECHANISM_SUBSTEPS as usize * self.mechanism_constraints.saturating_sub(factored)
    }

    fn affordable(&self, budget: usize, factored: usize) -> u32 {
        1 << (budget / (self.constraints() + (FACTORED_WORK - 1) * factored).max(1)).max(1).ilog2()
    }

    /// Chooses a plan from the island's demand, and the substeps that its fastest spin and its hardest impact call for.
    #[inline]
    pub fn choose_plan<D: Dimension>(&self, for_spin: u32, for_impact: f32, settings: &Settings<D>) -> Plan {
        let for_spin = for_spin.max(self.drag_substeps);
        // This is a fast path: most islands need no extra substeps, and a game may have thousands.
        if !self.has_mechanism
            && self.factored_sets.is_empty()
            && self.demand.max(for_impact).max(for_spin as f32) <= SUBSTEPS as f32
        {
            return Plan { substeps: settings.substeps.unwrap_or(SUBSTEPS), is_overloaded: false };
        }
        self.plan_for_demands(for_spin, for_impact, settings)
    }

    fn plan_for_demands<D: Dimension>(&self, for_spin: u32, for_impact: f32, settings: &Settings<D>) -> Plan {
        let affordable = |budget| self.affordable(budget, self.factored);
        let count = |demand: f32| next_common_count(demand.ceil() as u32);
        let for_load = match self.is_finely_swept {
            true => self.demand.clamp(MAX_LOAD_SUBSTEPS, MAX_MECHANISM_SUBSTEPS),
            false => self.demand.min(MAX_LOAD_SUBSTEPS),
        };
        // An open joint shows far more than an overlap does, so an impact on joints may treble the substeps of any
        // island.
        let least_affordable = if self.impact_substeps > 0.0 { 3 * SUBSTEPS } else { 0 };
        let for_sweeps = (count(for_load).min(affordable(self.calm_budget(self.factored))))
            .max(count(for_impact.min(MAX_LOAD_SUBSTEPS)).min(affordable(BUSY_BUDGET).max(least_affordable)));
        let for_sweeps = if self.is_wholly_factored() {
            self.least_substeps
        } else {
            for_sweeps.max(SUBSTEPS).max(if self.factored > 0 { self.least_substeps } else { 0 })
        };
        let for_spin = match settings.spin_substeps {
            SpinSubsteps::Precise => for_spin.next_power_of_two(),
            SpinSubsteps::MaxAngle(_) => for_spin.next_power_of_two().min(affordable(BUSY_BUDGET).max(SUBSTEPS)),
        };
        Plan { substeps: settings.substeps.unwrap_or(for_sweeps.max(for_spin)), is_overloaded: self.is_overloaded() }
    }
}

/// Rounds up to 4, 6, 8, 12, 16 and so on. Those counts are few enough for islands to share groups.
fn next_common_count(substeps: u32) -> u32 {
    let power = substeps.next_power_of_two();
    if substeps <= power / 4 * 3 { power / 4 * 3 } else { power }
}

/// The fewest substeps of an island that has joints or resistances, even if all its constraints are factored.
pub fn least_joint_substeps(dt: f32) -> u32 {
    ((dt / LONGEST_JOINT_SUBSTEP).ceil() as u32).clamp(1, MAX_LOAD_SUBSTEPS as u32)
}

/// The squared angular speed that substeps must follow. It is zero for a ball that turns about its own centre, which
/// moves no contact however fast it spins.
#[inline(always)]
pub fn squared_spin<D: Dimension>(body: &Body<D>) -> f32 {
    let is_ball = (body.design.max_extent == 0.0) & body.design.principal_inertia.is_none() && body.joints().is_empty();
    if is_ball { 0.0 } else { body.velocity.angular.length_squared() }
}

/// The substeps that the swing of a rod or a rope calls for, since it has no body whose spin would count. `velocities`
/// are those of its two bodies, and `bodies` may be a step behind them.
#[inline]
pub fn substeps_for_swing<D: Dimension>(
    joint: &Joint<D>,
    bodies: [&Body<D>; 2],
    velocities: [D::Vector; 2],
    settings: &Settings<D>,
    dt: f32,
) -> u32 {
    let count =
        |speed: f32, length: f32| settings.spin_substeps.count(SWING_WEIGHT * speed * invert_or_zero(length), dt);
    match joint.options.kind {
        JointKind::Distance(JointAxis { limits: Some([_, length]), .. }) => {
            count((velocities[1] - velocities[0]).length(), length)
        }
        // An end that is hauled up to its wheel swings ever faster.
        JointKind::Pulley { wheels, length, .. } => {
            let ropes = joint.ropes(wheels, bodies, &bodies.map(Moved::not_yet));
            let [first, second] = [0, 1].map(|side| {
                let speed = velocities[side].length();
                count(speed, (ropes[side].length() - 2.0 * speed * dt).max(PULLEY_STOP_FRACTION * length))
            });
            first.max(second)
        }
        _ => 1,
    }
}

/// The substeps at which a body that has borne no load yet could carry an equal body. Without them, dice would sink in
/// their first step.
pub fn first_demand<D: Dimension>(body: &Body<D>, settings: &Settings<D>, dt: f32) -> f32 {
    let acceleration = 2.0 * settings.gravity.length();
    let deflection = (MAX_DEFLECTION_FRACTION * body.design.thickness).max(f32::MIN_POSITIVE);
    substeps_for_load(acceleration, deflection, CONTACT_FREQUENCY_RATIO, dt).min(MAX_LOAD_SUBSTEPS)
}

/// The substeps at which a constraint with this acceleration, F (1/m₁ + 1/m₂), gives way by `deflection`.
#[inline(always)]
fn substeps_for_load<L: Real>(acceleration: L, deflection: L, frequency_ratio: f32, dt: f32) -> L {
    (acceleration / deflection).square_root() * (dt / (TAU * frequency_ratio))
}

/// The substeps for a joint that bears `force`, and those for the part of it that can be steady. `inverse_mass` is the
/// sum over both its bodies.
#[inline(always)]
pub fn substeps_for_joint<L: Real>(force: L, steady_force: L, inverse_mass: L, length_unit: f32, dt: f32) -> [L; 2] {
    let deflection = force.splat(0.5 * VISIBLE_DEFLECTION * length_unit);
    [
        substeps_for_load(force * inverse_mass, deflection, JOINT_FREQUENCY_RATIO, dt),
        substeps_for_load(force.min(steady_force) * inverse_mass, deflection, JOINT_FREQUENCY_RATIO, dt),
    ]
}

/// The substeps at which sweeps pass an impact on through joints before those open. `mass_ratio` is the mass of the
/// articulation over that of the body that is struck.
pub fn substeps_for_impact(speed: f32, mass_ratio: f32, length_unit: f32, dt: f32) -> f32 {
    speed * dt * mass_ratio.sqrt() / (IMPACT_DEFLECTION * length_unit)
}

/// The substeps in each of which drag at most halves a body's speed, or zero if the default number will do. Without
/// them, a bullet would go metres into water that stops it in centimetres.
#[inline]
pub fn substeps_for_drag<D: Dimension>(resistance: &Resistance<D>, dt: f32) -> u32 {
    let substeps = resistance.drag_rates[0] * dt / (1.0 + resistance.added_mass);
    if substeps > SUBSTEPS as f32 { (substeps.min(MAX_LOAD_SUBSTEPS) as u32).next_power_of_two() } else { 0 }
}

/// The most bodies of this half width that may stand on each other in an island, with a factor of two to spare.
#[inline(always)]
pub fn max_storeys<L: Real>(bodies: L, height: L, thickness: L) -> L {
    (height / thickness + 2.0).min(bodies)
}

/// The load on a contact, in each lane.
pub struct ContactLoad<L> {
    /// The normal force, in N.
    pub force: L,
    /// The sum of the two bodies' inverse masses, in 1/kg.
    pub inverse_mass: L,
    /// Half the width of the smaller collider, in m.
    pub thickness: L,
    /// The [`Island::steady_force`] and the [`max_storeys`] of the contact's island.
    pub steady_force: L,
    pub max_storeys: L,
    /// The mask of the contacts that have more than one point, as those of a column do.
    pub is_face: L,
    pub is_anchored: bool,
}

impl<L: Real> ContactLoad<L> {
    /// The substeps that keep the contact's deflection within its limit, and those that only keep it from being
    /// visible.
    #[inline(always)]
    pub fn substeps<D: Dimension>(&self, settings: &Settings<D>, dt: f32) -> [L; 2] {
        let gravity = settings.reference_gravity();
        // An impact is over before more substeps could help, so no more than a steady force counts.
        let acceleration = self.force.min(self.steady_force) * self.inverse_mass;
        // A column of n bodies of width s buckles unless ω² > 1.3 g n³ / s (Greenhill 1881). This leaves a factor of
        // two.
        let storeys = (acceleration * (0.5 / gravity)).min(self.is_face.select(self.max_storeys, self.is_face));
        let fraction = (storeys.splat(1.5) / (storeys * storeys)).min(storeys.splat(MAX_DEFLECTION_FRACTION));
        let visible = storeys.splat(VISIBLE_DEFLECTION * settings.length_unit);
        let deflection = visible.min(self.thickness * fraction);
        let frequency = CONTACT_FREQUENCY_RATIO * if self.is_anchored { 2.0 } else { 1.0 };
        [
            substeps_for_load(acceleration, deflection, frequency, dt),
            substeps_for_load(acceleration, visible, frequency, dt),
        ]
    }
}
