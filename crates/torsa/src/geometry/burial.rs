//! Depenetration of a shape that is buried in a mesh or a grid.
//!
//! Each facet or cell by itself would push the shape out along its least overlap, which may lead into its neighbours or
//! through the floor. So the surface or the grid is treated as a whole. A surface sends the shape to the side that the
//! shape's centre is on, and a grid sends it to the nearest place where it fits.

use smallvec::SmallVec;

use super::part_pairs::{SweptShape, for_each_listed_part_pair};
use super::ray::Ray;
use super::shape::{Core, Part, Verdict};
use super::sweep::SweptPair;
use crate::base::tuning::{FACE_COSINE, FLAT_SINE};
use crate::math::{Aabb, Dimension, Linear, Pose, PrecisePoint, Rotation};

/// The overlap that counts as burial, as a fraction of the thinner part's half width. A shallower overlap is left to
/// ordinary contacts, which let a body tip.
const BURIED_FRACTION: f32 = 0.4;
/// The number of cells searched along each axis of a grid. It bounds the cost of a shape that is deep in a mountain.
const STRAIGHT_CELLS: usize = 64;
/// The number of cells searched for translations along several axes at once. Their count grows with the cube of this.
const DIAGONAL_CELLS: usize = 2;

/// Something that may be buried: the solid colliders of one body, or a shape that is being moved.
pub struct Intruder<'a, D: Dimension> {
    pub center: PrecisePoint<D>,
    /// The intruder's shapes, at rest and placed relative to `center`.
    pub shapes: SmallVec<[SweptShape<'a, D>; 1]>,
    /// The slop: an overlap no deeper than this counts as a touch.
    pub slack: f32,
    /// Whether the intruder was already buried. If so, it counts as buried until it is wholly out.
    pub was_buried: bool,
}

/// A translation of `distance` along `normal`, which is in the world's axes.
#[derive(Clone, Copy)]
pub struct WayOut<D: Dimension> {
    pub normal: D::Vector,
    pub distance: f32,
}

pub type WaysOut<D> = SmallVec<[WayOut<D>; 6]>;

/// The translation that frees the intruder from one facet.
struct FacetExit<D: Dimension> {
    way: WayOut<D>,
    /// The height of the intruder's centre above the facet's plane.
    height: f32,
    /// Whether the intruder is buried in this facet.
    is_buried: bool,
}

impl<D: Dimension> Intruder<'_, D> {
    /// One way out for each slope of a mesh or a height field that the intruder is buried in. The list is empty if it
    /// is not buried.
    pub fn ways_out_of_surface(&self, surface: &SweptShape<D>) -> WaysOut<D> {
        let mut exits = SmallVec::<[FacetExit<D>; 8]>::new();
        for shape in &self.shapes {
            for_each_listed_part_pair(surface, shape, self.slack, |[facet, _], swept| {
                exits.extend(self.way_off_facet(facet, swept));
            });
        }
        // A ray may meet many facets, so rays are cast only where the answer would change the result.
        let mut ways = WaysOut::<D>::new();
        if exits.iter().any(|exit| exit.is_buried && self.is_over(surface, exit)) {
            exits.sort_by(|a, b| b.way.distance.total_cmp(&a.way.distance));
            for exit in &exits {
                if ways.iter().all(|way| way.normal.dot(exit.way.normal) < FACE_COSINE) && self.is_over(surface, exit) {
                    ways.push(exit.way);
                }
            }
        }
        ways
    }

    pub fn is_buried_in_grid(&self, grid: &SweptShape<D>, cell_thickness: f32) -> bool {
        self.shapes.iter().any(|it| {
            // The thickness of a hull is slow to compute, so the test that needs it comes last.
            let thickness = || cell_thickness.min(it.shape.thickness());
            overlaps_deeper(grid, it, self.slack) && overlaps_deeper(grid, it, self.burying_depth(thickness()))
        })
    }

    pub fn bounds_in(&self, frame: &Pose<D>) -> Aabb<D> {
        let each = self.shapes.iter().map(|it| it.shape.bounds(&frame.relative(&it.path.start)));
        each.fold(Aabb::empty(), |all, bounds| all.union(&bounds))
    }

    /// The depth of overlap from which the intruder counts as buried, for parts whose half width is `thickness`.
    fn burying_depth(&self, thickness: f32) -> f32 {
        if self.was_buried { self.slack } else { self.slack.max(BURIED_FRACTION * thickness) }
    }

    fn is_convex(&self) -> bool {
        matches!(&self.shapes[..], [only] if only.shape.as_convex().is_some())
    }

    fn way_off_facet(&self, facet: &Part<D>, swept: &SweptPair<D>) -> Option<FacetExit<D>> {
        let separation = swept.at_start(self.slack, &mut Default::default()).separation;
        if separation.distance > self.slack {
            return None;
        }
        let frame = swept.a.path.start;
        let part = &swept.b;
        let face = facet.convex.core.face_normal(separation.normal)?;
        let corner = frame.transform_point(facet.convex.core.support(face));
        let up = self.open_side(frame.rotation.rotate(face), corner);

        let overlap = -separation.distance;
        let burying_depth = self.burying_depth(part.convex.thickness());
        let agreement = frame.rotation.rotate(separation.normal).dot(up);
        let is_pushed_through = agreement < -FLAT_SINE;
        let is_on_rim = agreement < FACE_COSINE && facet.judge(separation.normal) == Verdict::Keep;
        if is_on_rim && !is_pushed_through && overlap <= burying_depth {
            return None;
        }
        let behind = part.convex.extent_along(&part.path.start, -up) + corner.dot(up);
        let in_front = part.convex.extent_along(&part.path.start, up) - corner.dot(up);
        // A plank that hangs over the edge of a table need not rise wholly above it.
        let distance = if agreement > FLAT_SINE { behind.min(overlap / agreement) } else { behind };
        let is_pierced = overlap > self.slack && distance.min(in_front) > burying_depth;
        // The lower jaw of a clamp belongs on the far side, but no part of a convex shape does.
        let is_buried = self.was_buried || is_pierced || is_pushed_through && self.is_convex();
        (distance > self.slack).then_some(FacetExit {
            way: WayOut { normal: up, distance },
            height: corner.dot(up).abs(),
            is_buried,
        })
    }

    /// A facet's normal, flipped to the side that the intruder's centre is on. `corner` is any vertex of the facet.
    fn open_side(&self, normal: D::Vector, corner: D::Vector) -> D::Vector {
        let height = -corner.dot(normal);
        // If the centre lies in the surface, every facet must choose the same side.
        let lean = if normal.at(1).abs() > FLAT_SINE {
            normal.at(1)
        } else {
            normal.at(normal.map_each(f32::abs).greatest_axis())
        };
        let side = if height.abs() > self.slack { height } else { lean };
        if side < 0.0 { -normal } else { normal }
    }

    /// Whether the surface extends beneath the intruder's centre. A facet's way out counts only if it does.
    fn is_over(&self, surface: &SweptShape<D>, exit: &FacetExit<D>) -> bool {
        let up = exit.way.normal;
        // The surface may fall away below the facet's plane by as much as the centre is above that plane.
        let limit = 2.0 * (exit.height + 2.0 * self.slack);
        let ray = Ray { origin: up * (2.0 * self.slack), direction: -up };
        surface.shape.cast_ray(&ray.seen_from(&surface.path.start), limit).is_some()
    }
}

/// Whether `shape` is more than `depth` inside any part of `obstacle`.
pub fn overlaps_deeper<D: Dimension>(obstacle: &SweptShape<D>, shape: &SweptShape<D>, depth: f32) -> bool {
    let mut is_found = false;
    for_each_listed_part_pair(obstacle, shape, 0.0, |_, swept| {
        is_found = is_found || swept.at_start(0.0, &mut Default::default()).separation.distance < -depth;
    });
    is_found
}

/// The translations that bring the trailing side of `bounds` to a border between cells, shortest first. `sign` is their
/// direction along `axis`.
fn shifts_to_borders<D: Dimension>(
    bounds: &Aabb<D>,
    cell_size: D::Vector,
    (axis, sign): (usize, f32),
) -> impl Iterator<Item = D::Vector> {
    let rear = if sign > 0.0 { bounds.min.at(axis) } else { -bounds.max.at(axis) };
    let pitch = cell_size.at(axis);
    let first = (rear / pitch).ceil() * pitch - rear;
    (0..STRAIGHT_CELLS).map(move |cells| D::Vector::axis(axis) * (sign * (first + cells as f32 * pitch)))
}

/// The translations that may free `bounds` from a grid, shortest first.
pub fn candidate_shifts<D: Dimension>(bounds: &Aabb<D>, cell_size: D::Vector) -> Vec<D::Vector> {
    let mut shifts = vec![D::Vector::ZERO];
    let mut far = Vec::new();
    for axis in 0..D::AXES {
        let along_other_axes = shifts.clone();
        for sign in [1.0, -1.0] {
            let mut along_axis = shifts_to_borders(bounds, cell_size, (axis, sign));
            for near in along_axis.by_ref().take(DIAGONAL_CELLS) {
                shifts.extend(along_other_axes.iter().map(|&other| other + near));
            }
            far.extend(along_axis);
        }
    }
    shifts.append(&mut far);
    shifts.sort_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    shifts
}
