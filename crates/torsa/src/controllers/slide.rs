//! Moving a shape through the world, sliding along whatever it hits.

use smallvec::{SmallVec, smallvec};

use crate::base::ColliderId;
use crate::base::tuning::{MAX_SLIDES, ONE_WAY_COSINE, PUSH_SWEEPS, ROUNDING};
use crate::geometry::ray::Ray;
use crate::geometry::shape::Shape;
use crate::geometry::sweep::Path;
use crate::geometry::{Intruder, SweptShape};
use crate::math::{Dimension, Linear, Pose, Rotation};
use crate::model::Collider;
use crate::query::{Cast, Filter, GRAZING_COSINE, Hit, QueryView};

/// The skin, as a fraction of a shape's half width.
const SKIN_FRACTION: f32 = 0.025;
/// When its skin is chosen, a thin shape's half width counts as at least this fraction of its extent.
const MIN_WIDTH_FRACTION: f32 = 0.1;
/// The shortest motion that is performed, in skins.
pub const MIN_MOTION: f32 = 1e-3;
/// The position error that rounding and sweeps may leave, in skins. A shape that is nearer than this to a one-way
/// collider came from inside it, and a stair may be too high by this much.
pub const SKIN_SLACK: f32 = 0.25;

/// The result of sliding a shape: where it ended, and what it hit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Slide<D: Dimension> {
    /// The final position of the shape's origin, in m.
    pub position: D::Vector,
    /// The hits, in the order that they happened.
    pub hits: Vec<Hit<D>>,
    /// Whether the shape began in an overlap that it could not leave.
    pub is_stuck: bool,
}

/// A shape that is being slid. It keeps a thin skin clear around it, so that rounding never leaves it inside anything.
#[derive(Clone, Copy)]
pub struct Slider<'a, D: Dimension> {
    pub view: QueryView<'a, D>,
    pub shape: &'a Shape<D>,
    pub pose: Pose<D>,
    pub filter: Filter<'a, D>,
    pub skin: f32,
    /// The time step over which the obstacles last moved, in s.
    pub dt: f32,
    pub drops_through: bool,
    /// The colliders that casts must meet at their destinations, each with its translation.
    pub moved: &'a [(ColliderId, D::Vector)],
}

/// How an attempt to leave all overlaps ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Escape {
    Free,
    /// The shape is between obstacles that leave it too little room. It can still move along them.
    Squeezed,
    /// The shape is inside a grid, with no open side near. Nothing in there would stop it, so it must not move.
    Buried,
}

type Hits<D> = SmallVec<[Hit<D>; 8]>;

/// The normals that a motion may not go against.
pub type Planes<D> = SmallVec<[<D as Dimension>::Vector; 6]>;

/// The nearest motion that goes into none of the planes: along one, along the crease of two, or zero.
pub fn clipped<D: Dimension>(motion: D::Vector, planes: &Planes<D>) -> D::Vector {
    let is_free = |way: &D::Vector| planes.iter().all(|plane| plane.dot(*way) >= -ROUNDING * way.length());
    let along_planes =
        planes.iter().filter(|plane| plane.dot(motion) < 0.0).map(|&plane| motion.reject_from_unit(plane));
    let pairs =
        planes.iter().enumerate().flat_map(|(i, &a)| planes[..i].iter().map(move |&b| (a, b))).filter(|_| D::AXES == 3);
    let along_creases = pairs
        .filter_map(|(a, b)| Some(motion.reject_from_unit(a).reject_from_unit(b.reject_from_unit(a).direction()?)));
    let ways = [motion].into_iter().chain(along_planes).chain(along_creases).filter(is_free);
    ways.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).unwrap_or_default()
}

impl<'a, D: Dimension> Slider<'a, D> {
    pub fn new(view: QueryView<'a, D>, dt: f32, shape: &'a Shape<D>, pose: Pose<D>, filter: Filter<'a, D>) -> Self {
        let skin = SKIN_FRACTION * shape.thickness().max(MIN_WIDTH_FRACTION * shape.max_extent());
        Self { view, shape, pose, filter, skin, dt, drops_through: false, moved: &[] }
    }

    /// Makes a slider for a collider, starting at its current pose.
    pub fn of_collider(view: QueryView<'a, D>, dt: f32, collider: &'a Collider<D>, filter: Filter<'a, D>) -> Self {
        let drops_through = view.model.bodies[collider.body].design.options.drops_through;
        Self { drops_through, ..Self::new(view, dt, &collider.options.shape, view.placed(collider).pose(), filter) }
    }

    /// The depth to which the shape may be in a one-way collider and still be on top, since the collider may
    /// have risen into it.
    pub fn one_way_depth(&self, hit: &Hit<D>) -> Option<f32> {
        let collider = &self.view.model.colliders[hit.collider];
        let rise = self.view.velocity_at(&self.view.model.bodies[collider.body], hit.point).dot(hit.normal).max(0.0);
        collider.options.one_way.map(|_| rise * self.dt - SKIN_SLACK * self.skin)
    }

    /// Whether a hit blocks the shape, given any one-way side. The hit's distance must be the separation.
    pub fn is_solid(&self, hit: &Hit<D>) -> bool {
        let collider = &self.view.model.colliders[hit.collider];
        let Some((side, depth)) = collider.options.one_way.zip(self.one_way_depth(hit)) else { return true };
        let side = self.view.model.bodies[collider.body].rotation.compose(collider.options.pose.rotation).rotate(side);
        !self.drops_through && side.dot(hit.normal) >= ONE_WAY_COSINE && hit.distance >= -depth
    }

    pub fn cast(&self, motion: D::Vector) -> Option<Hit<D>> {
        let ray = Ray { origin: self.pose.position, direction: motion.direction()? };
        let accepts = &|hit: &Hit<D>| hit.normal.dot(ray.direction) < -GRAZING_COSINE && self.is_solid(hit);
        let cast = &Cast { rotation: self.pose.rotation, ray, limit: motion.length(), skin: self.skin, accepts };
        if self.moved.is_empty() {
            return self.view.sweep(self.shape, cast, self.filter);
        }
        let colliders = &self.view.model.colliders;
        let has_moved = |other: &Collider<D>| self.moved.iter().any(|entry| std::ptr::eq(other, &colliders[entry.0]));
        let standing = self.view.sweep(self.shape, cast, &|other| !has_moved(other) && (self.filter)(other));
        let moved = self.moved.iter().filter(|entry| (self.filter)(&colliders[entry.0]));
        let moved = moved.filter_map(|&(id, shift)| self.view.sweep_against(self.shape, cast, id, shift));
        moved.chain(standing).min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// Moves in a straight line up to the first hit, and returns that hit with the remaining motion.
    pub fn advance(&mut self, motion: D::Vector) -> Option<(Hit<D>, D::Vector)> {
        let hit = self.cast(motion);
        let done = hit.map_or(motion, |hit| motion * (hit.distance / motion.length()));
        self.pose.position += done;
        hit.map(|hit| (hit, motion - done))
    }

    /// Slides through `motion`. `deflect` receives each hit and the remaining motion.
    /// It adds planes, and may change that motion.
    pub fn slide(
        &mut self,
        motion: D::Vector,
        mut deflect: impl FnMut(&Self, &Hit<D>, &mut D::Vector, &mut Planes<D>),
    ) {
        let mut left = motion;
        let mut planes = Planes::<D>::new();
        for _ in 0..MAX_SLIDES {
            let Some((hit, mut rest)) = self.advance(left) else { break };
            deflect(self, &hit, &mut rest, &mut planes);
            left = clipped::<D>(rest, &planes);
            // A motion that turns back on itself would make a character jitter in a corner.
            if left.dot(motion) <= 0.0 || left.length() < MIN_MOTION * self.skin {
                break;
            }
        }
    }

    /// Pushes the shape out of the overlaps that `counts` accepts. Obstacles that are not awake take priority.
    pub fn escape(&mut self, counts: impl Fn(&Hit<D>) -> bool) -> Escape {
        let mut deepest = 0.0;
        for _ in 0..MAX_SLIDES {
            let mut hits = Hits::<D>::new();
            self.view.find_nearby(self.shape, self.pose, self.skin, self.filter, &mut |hit| {
                hits.extend(Some(hit).filter(|hit| self.is_solid(hit) && counts(hit)));
                0.0
            });
            deepest = hits.iter().map(|hit| hit.distance).fold(self.skin, f32::min);
            if deepest >= (1.0 - SKIN_SLACK) * self.skin {
                break;
            }
            if let Some(grid) = self.burying_grid(&hits) {
                let Some(shift) = self.shift_out_of(grid) else { return Escape::Buried };
                self.pose.position += shift;
                continue;
            }
            self.face_open_sides(&mut hits);
            hits.sort_by_key(|hit| !self.view.model.bodies.is_awake(self.view.model.colliders[hit.collider].body));
            let mut push = D::Vector::ZERO;
            for hit in hits.iter().cycle().take(PUSH_SWEEPS * hits.len()) {
                push += hit.normal * (self.skin - hit.distance - push.dot(hit.normal)).max(0.0);
            }
            // The way out may lead into something that was not near before.
            let ignored = |collider: &Collider<D>| {
                hits.iter()
                    .any(|hit| std::ptr::eq(collider, &self.view.model.colliders[hit.collider]) && hit.distance < 0.0)
            };
            let filter = |collider: &Collider<D>| (self.filter)(collider) && !ignored(collider);
            let mut way_out = Slider { filter: &filter, ..*self };
            way_out.slide(push, |_, hit, _, planes| planes.push(hit.normal));
            self.pose = way_out.pose;
        }
        if deepest >= -self.skin { Escape::Free } else { Escape::Squeezed }
    }

    fn as_intruder(&self) -> Intruder<'a, D> {
        let turned = Pose::new(D::Vector::ZERO, self.pose.rotation);
        let center = self.shape.bounds(&turned).center();
        let path = Path::straight(Pose { position: -center, ..turned }, D::Vector::ZERO);
        Intruder {
            center: self.view.origin + self.pose.position + center,
            shapes: smallvec![SweptShape { shape: self.shape, path }],
            slack: self.skin,
            was_buried: false,
        }
    }

    /// One hit on each mesh or grid that the shape is more than a skin inside.
    /// The hits of each collider must be adjacent.
    fn deep_hits(&self, hits: &[Hit<D>]) -> Hits<D> {
        let is_deep = |hit: &&Hit<D>| hit.distance < -self.skin && self.view.model.colliders[hit.collider].can_bury();
        let mut deep: Hits<D> = hits.iter().filter(is_deep).copied().collect();
        deep.dedup_by_key(|hit| hit.collider);
        deep
    }

    fn burying_grid(&self, hits: &[Hit<D>]) -> Option<&'a Collider<D>> {
        let mut colliders = self.deep_hits(hits).into_iter().map(|hit| &self.view.model.colliders[hit.collider]);
        let intruder = self.as_intruder();
        let is_buried = |grid: &Collider<D>| {
            intruder.is_buried_in_grid(&self.view.model.standing(grid, intruder.center), grid.options.thickness)
        };
        colliders.find(|&it| !it.options.shape.is_surface() && is_buried(it))
    }

    /// The translation out of a grid. It is applied at once, so it is limited to the shape's length plus one cell.
    fn shift_out_of(&self, grid: &Collider<D>) -> Option<D::Vector> {
        let length = 2.0 * self.shape.bounds(&self.pose).half_size().greatest();
        let limit = length + grid.options.shape.cell_size()?.greatest();
        let obstacles = |other: &Collider<D>| {
            let is_fixed = other.body == grid.body || !self.view.model.bodies[other.body].design.is_movable;
            is_fixed && !other.is_one_way && (self.filter)(other)
        };
        let intruder = self.as_intruder();
        let rotation = self.view.model.standing(grid, intruder.center).path.start.rotation;
        self.view.shift_out_of_grid(&intruder, grid, limit, &obstacles).map(|shift| rotation.rotate(shift))
    }

    /// Replaces the overlaps with each surface that the shape is buried in by the translations out of that surface.
    fn face_open_sides(&self, hits: &mut Hits<D>) {
        for deep in self.deep_hits(hits) {
            let collider = &self.view.model.colliders[deep.collider];
            if !collider.options.shape.is_surface() {
                continue;
            }
            let intruder = self.as_intruder();
            let ways = intruder.ways_out_of_surface(&self.view.model.standing(collider, intruder.center));
            if !ways.is_empty() {
                hits.retain(|hit| hit.collider != deep.collider);
                hits.extend(ways.iter().map(|way| Hit { normal: way.normal, distance: -way.distance, ..deep }));
            }
        }
    }
}

impl<D: Dimension> Slider<'_, D> {
    pub fn move_and_slide(mut self, motion: D::Vector) -> Slide<D> {
        let escape = self.escape(|_| true);
        let mut hits = Vec::new();
        if escape != Escape::Buried {
            self.slide(motion, |_, hit, _, planes| {
                planes.push(hit.normal);
                hits.push(*hit);
            });
        }
        Slide { position: self.pose.position, hits, is_stuck: escape != Escape::Free }
    }
}
