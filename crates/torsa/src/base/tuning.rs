//! The tuning constants, but for those that only one algorithm uses.
//!
//! Lengths and speeds are in metres, and are multiplied by the length unit where they are used.

/// Larger input is refused, since its square would overflow.
pub const LARGEST_INPUT: f32 = 1e15;
/// What rounding may leave of a number, as a fraction of those that it came from.
pub const ROUNDING: f32 = 1e-5;
/// A joint's row with less than this fraction of its inverse mass left is settled by the locks before it.
pub const REDUNDANT_FRACTION: f32 = 1e-9;

/// m/s². What loads are compared with where the world has less gravity.
pub const EARTH_GRAVITY: f32 = 9.81;

/// m. Points this near become contacts before they touch. Less lets piles jitter; more costs time.
pub const CONTACT_MARGIN: f32 = 0.02;
/// No margin is more than this fraction of a collider's size, so that dice do not make pairs as crates would.
pub const MAX_MARGIN_FRACTION: f32 = 0.25;

/// Of colliders of which the smaller has this size.
#[inline(always)]
pub fn contact_margin(size: f32, length_unit: f32) -> f32 {
    let (most, by_size) = (CONTACT_MARGIN * length_unit, MAX_MARGIN_FRACTION * size);
    if by_size < most { by_size } else { most }
}

/// m. Surfaces this near count as touching, for events, impacts and internal edges.
pub const TOUCH_DISTANCE: f32 = 0.0005;
/// The touch distance is at most this fraction of the smaller collider's size, so that dice behave as crates do.
pub const TOUCH_FRACTION: f32 = 0.005;
/// In touch distances. Separations that differ by less are alike: a touch does not end, friction acts at all such points, and overlap
/// that an edit made is left to the solver.
pub const TOUCH_BAND: f32 = 4.0;
/// m. How far a collider may stray before the broad phase looks at it again. More makes more pairs.
pub const FAT_BOX_MARGIN: f32 = 0.03;
/// Steps of travel that a collider's fat box allows for, and so does a list of the parts that are near it.
pub const FAT_BOX_STEPS: f32 = 3.0;
/// To search so many entries of a collider's list of pairs is quicker than to look at another collider or pair.
pub const FEW_PAIRS: usize = 32;
/// Times that a tree is only fitted to its moved leaves before it is built anew. More makes searches slower.
pub const TREE_REFITS: u32 = 10;

/// Fraction of the smaller collider's size that two faces may slide or turn before their manifold is made anew.
pub const FLAT_RECYCLE_FRACTION: f32 = 0.03;
/// The same for a point or an edge. The stale arm lags the motion, so more keeps rocking bodies rocking.
pub const POINT_RECYCLE_FRACTION: f32 = 0.0005;
/// The same between two movable bodies, whose other contacts take that energy away.
pub const PILE_RECYCLE_FRACTION: f32 = 0.004;
/// A normal whose cosine with a face's is above this is that face's (0.36°).
pub const FACE_COSINE: f32 = 1.0 - 2e-5;
/// Facets that meet at an angle with a smaller sine than this (0.29°) are one flat surface.
pub const FLAT_SINE: f32 = 0.005;
/// Normals with a greater cosine (8°) point roughly one way: they take one impact together, or bear a weight squarely.
pub const ALIKE_COSINE: f32 = 0.99;
/// A one-way collider is solid to contacts within this cosine (60°) of its solid side.
pub const ONE_WAY_COSINE: f32 = 0.5;

/// Solver substeps, unless an island needs more or the settings name a number.
pub const SUBSTEPS: u32 = 4;
/// rad. Rows are near enough linear in a turn of this size. By default no substep turns a body further, and no recovery does.
pub const SUBSTEP_ANGLE: f32 = 0.25;
/// Bounds the cost of one step, whatever the spin and the settings.
pub const MAX_SUBSTEPS: u32 = 1024;
/// An island takes no extra substeps past this much work, so that no pile can stall a game. A swept constraint's substep is 1.
pub const CALM_BUDGET: usize = 32768;
/// The same while things fall on it or spin in it, when a little give does not show. It also bounds a substep's rounds of bounces.
pub const BUSY_BUDGET: usize = 8192;
/// Contact frequency as a fraction of the substep rate: 32 Hz at 256 substeps a second. Past 0.25 stacks ring.
pub const CONTACT_FREQUENCY_RATIO: f32 = 0.125;
/// Overdamped, so that overlap is undone without a bounce.
pub const CONTACT_DAMPING_RATIO: f32 = 10.0;
/// m/s. The fastest that overlapping bodies are moved apart.
pub const MAX_PUSH_SPEED: f32 = 3.0;
/// Gauss-Seidel sweeps that find the shift out of several overlaps. What they leave is undone in the next step.
pub const PUSH_SWEEPS: usize = 8;
/// Surfaces that one motion may slide along, after which it stops. A corner in space takes three.
pub const MAX_SLIDES: usize = 8;
/// m/s. A contact that slips slower than this has static friction.
pub const SLIP_SPEED: f32 = 0.02;
/// The most of its way that a servo or a wheel's hard stop closes in a substep. More overshoots.
pub const SERVO_FRACTION: f32 = 0.25;
/// Joint frequency as a fraction of the substep rate, and its damping ratio.
pub const JOINT_FREQUENCY_RATIO: f32 = 0.25;
pub const JOINT_DAMPING_RATIO: f32 = 2.0;
/// A point constraint may yield this many times more across its arms than along them. More loses the difference to rounding.
pub const MAX_POINT_CONDITION: f32 = 1e4;
/// s. A joint breaks by its mean load over this time, or over the step if that is longer. So an impact counts the same at any
/// usual step rate, and in slow motion.
pub const BREAKING_TIME: f32 = 0.02;

/// The products of blocks that one factoring may take: about a millisecond's worth, and more in proportion to the constraints.
pub const fn factoring_budget(axes: usize, constraints: usize) -> usize {
    (if axes == 2 { 60_000 } else { 15_000 }) + 16 * constraints
}
/// Islands are packed into groups of up to this many constraints, which fit a core's own cache.
pub const GROUP_CONSTRAINTS: usize = 512;
/// Steps without a new graph after which its working memory is given back. Fewer would free and allocate in turn.
pub const CALM_STEPS: u32 = 16;
/// With this many awake bodies, pairs and joints in all, threads spin between the stages of a step and do not sleep.
pub const TEAM_ITEMS: usize = 512;
/// A pass over fewer bodies than this is done before a thread can be woken for it.
pub const LIGHT_PHASE_BODIES: usize = 2048;

/// m/s. A slower impact does not bounce.
pub const RESTITUTION_THRESHOLD: f32 = 0.05;
/// m/s. A slower impact would throw nothing back far enough to see. So a wheel's hard stop pushes back no faster.
pub const LEAST_IMPACT_SPEED: f32 = 0.5;
/// Rounds of bounces in one substep. The limit ends the rattle of a ball in a wedge.
const MAX_BOUNCES: usize = 16;

/// Those that can be afforded, if each takes this much work. The bounces of a pile have no end.
pub fn restitution_rounds(work: usize) -> usize {
    (BUSY_BUDGET / work).clamp(2, MAX_BOUNCES)
}

/// Fraction of its thickness that a body may sink in one step before it is held back.
pub const SINK_FRACTION: f32 = 0.4;

/// m/s. A supported body is at rest while its fastest point is slower than this.
pub const REST_SPEED: f32 = 0.005;
/// s. How long every body of an island must rest before it sleeps.
pub const REST_TIME: f32 = 0.5;
