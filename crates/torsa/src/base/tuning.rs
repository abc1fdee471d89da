//! The tuning constants, except those that only one algorithm uses.
//!
//! Lengths and speeds are in metres, and are multiplied by the length unit where they are used.

/// Larger input is refused, since its square would overflow.
pub const LARGEST_INPUT: f32 = 1e15;
/// The rounding error to allow for in a result, as a fraction of the numbers that it was computed from.
pub const ROUNDING: f32 = 1e-5;
/// A joint's row is redundant if the locks before it leave less than this fraction of its inverse mass.
pub const REDUNDANT_FRACTION: f32 = 1e-9;

/// The acceleration that loads are compared with where the world's gravity is weaker, in m/s².
pub const EARTH_GRAVITY: f32 = 9.81;

/// The speculative distance, in m: points this near become contacts before they touch. A smaller margin lets piles
/// jitter, and a larger one costs time.
pub const CONTACT_MARGIN: f32 = 0.02;
/// No margin is more than this fraction of a collider's size, so that dice do not make pairs as crates would.
pub const MAX_MARGIN_FRACTION: f32 = 0.25;

/// The contact margin of two colliders, where `size` is that of the smaller.
#[inline(always)]
pub fn contact_margin(size: f32, length_unit: f32) -> f32 {
    let (most, by_size) = (CONTACT_MARGIN * length_unit, MAX_MARGIN_FRACTION * size);
    if by_size < most { by_size } else { most }
}

/// The separation within which surfaces count as touching, for events, impacts and internal edges, in m.
pub const TOUCH_DISTANCE: f32 = 0.0005;
/// The touch distance is at most this fraction of the smaller collider's size, so that dice behave as crates do.
pub const TOUCH_FRACTION: f32 = 0.005;
/// The band within which separations count as equal, in touch distances. Within it a touch does not end, friction acts
/// at every point, and overlap that an edit made is left to the solver.
pub const TOUCH_BAND: f32 = 4.0;
/// The distance that a collider may move before the broad phase looks at it again, in m. A larger margin makes more
/// pairs.
pub const FAT_BOX_MARGIN: f32 = 0.03;
/// The number of steps of travel that a collider's fat box allows for, as does the list of the parts near the collider.
pub const FAT_BOX_STEPS: f32 = 3.0;
/// Searching this many entries of a collider's list of pairs is quicker than reading another collider or pair.
pub const FEW_PAIRS: usize = 32;
/// The number of times that a tree is refitted to its moved leaves before it is rebuilt. More refits slow the searches.
pub const TREE_REFITS: u32 = 10;

/// The distance that two faces may slide or turn before their manifold is recomputed, as a fraction of the smaller
/// collider's size.
pub const FLAT_RECYCLE_FRACTION: f32 = 0.03;
/// The recycling distance for contact at a point or an edge, as a fraction of the same size. The stale lever arm lags
/// the motion, so a larger value keeps rocking bodies rocking.
pub const POINT_RECYCLE_FRACTION: f32 = 0.0005;
/// The fraction that replaces [`POINT_RECYCLE_FRACTION`] between two movable bodies, whose other contacts take the
/// energy of rocking away.
pub const PILE_RECYCLE_FRACTION: f32 = 0.004;
/// A normal counts as a face's normal if the cosine between them is above this (0.36°).
pub const FACE_COSINE: f32 = 1.0 - 2e-5;
/// Facets that meet at an angle with a smaller sine than this (0.29°) are one flat surface.
pub const FLAT_SINE: f32 = 0.005;
/// Normals count as roughly parallel if the cosine between them is above this (8°). They then take one impact together,
/// or bear a weight squarely.
pub const ALIKE_COSINE: f32 = 0.99;
/// A one-way collider is solid to contacts within this cosine (60°) of its solid side.
pub const ONE_WAY_COSINE: f32 = 0.5;

/// The number of solver substeps, unless an island needs more or the settings give a number.
pub const SUBSTEPS: u32 = 4;
/// The largest rotation over which rows are nearly linear, in rad. By default no substep rotates a body further, and no
/// recovery of position error does.
pub const SUBSTEP_ANGLE: f32 = 0.25;
/// The most substeps in a step, which bounds its cost whatever the angular velocity and the settings.
pub const MAX_SUBSTEPS: u32 = 1024;
/// The work past which an island takes no extra substeps, so that no pile can stall a game. The unit is one substep of
/// one swept constraint.
pub const CALM_BUDGET: usize = 32768;
/// The budget of work while bodies fall on an island or spin in it, when a little softness does not show. It also
/// bounds the rounds of restitution in a substep.
pub const BUSY_BUDGET: usize = 8192;
/// The contact frequency as a fraction of the substep rate: 32 Hz at 256 substeps a second. Above 0.25, stacks ring.
pub const CONTACT_FREQUENCY_RATIO: f32 = 0.125;
/// Contacts are overdamped, so that overlap is resolved without a bounce.
pub const CONTACT_DAMPING_RATIO: f32 = 10.0;
/// The greatest speed at which overlapping bodies are pushed apart, in m/s.
pub const MAX_PUSH_SPEED: f32 = 3.0;
/// The number of Gauss-Seidel sweeps that find the translation out of several overlaps. Any overlap that they leave is
/// resolved in the next step.
pub const PUSH_SWEEPS: usize = 8;
/// The most surfaces that one motion may slide along before it stops. A corner in 3D takes three.
pub const MAX_SLIDES: usize = 8;
/// The slip speed below which a contact has static friction, in m/s.
pub const SLIP_SPEED: f32 = 0.02;
/// The largest fraction of its error that a servo or a wheel's hard stop closes in a substep. A larger one overshoots.
pub const SERVO_FRACTION: f32 = 0.25;
/// The joint frequency as a fraction of the substep rate, and the joint damping ratio.
pub const JOINT_FREQUENCY_RATIO: f32 = 0.25;
pub const JOINT_DAMPING_RATIO: f32 = 2.0;
/// The largest ratio of a point constraint's compliance across its lever arms to that along them. A larger ratio loses
/// the difference to rounding.
pub const MAX_POINT_CONDITION: f32 = 1e4;
/// The time over which a joint's load is averaged to decide whether it breaks, in s. The step is used if that is
/// longer. So an impact counts the same at any usual step rate, and in slow motion.
pub const BREAKING_TIME: f32 = 0.02;

/// The number of block products that one factorisation may take: about a millisecond's worth, plus some for each
/// constraint.
pub const fn factoring_budget(axes: usize, constraints: usize) -> usize {
    (if axes == 2 { 60_000 } else { 15_000 }) + 16 * constraints
}
/// Islands are packed into groups of up to this many constraints, which fit a core's own cache.
pub const GROUP_CONSTRAINTS: usize = 512;
/// The graph frees its working memory after this many steps with no new layout. Fewer would free and allocate in turn.
pub const CALM_STEPS: u32 = 16;
/// With this many awake bodies, pairs and joints in all, threads spin between the stages of a step and do not sleep.
pub const TEAM_ITEMS: usize = 512;
/// A pass over fewer bodies than this finishes before a thread can be woken for it.
pub const LIGHT_PHASE_BODIES: usize = 2048;

/// The impact speed below which there is no restitution, in m/s.
pub const RESTITUTION_THRESHOLD: f32 = 0.05;
/// The impact speed below which a rebound would be too small to see, in m/s. A wheel's hard stop therefore pushes back
/// no faster.
pub const LEAST_IMPACT_SPEED: f32 = 0.5;
/// The most rounds of restitution in one substep. The limit ends the rattle of a ball in a wedge.
const MAX_BOUNCES: usize = 16;

/// The number of rounds of restitution that the budget allows, if each takes this much `work`. Without a limit, the
/// bounces in a pile would never end.
pub fn restitution_rounds(work: usize) -> usize {
    (BUSY_BUDGET / work).clamp(2, MAX_BOUNCES)
}

/// The fraction of its thickness that a body may sink in one step before continuous collision holds it back.
pub const SINK_FRACTION: f32 = 0.4;

/// A supported body is at rest while its fastest point is slower than this speed, in m/s.
pub const REST_SPEED: f32 = 0.005;
/// The time that every body of an island must rest before the island sleeps, in s.
pub const REST_TIME: f32 = 0.5;
