//! A convex shape, as a core with flat or curved faces and a rounding radius around that core.

use std::fmt::Debug;

use smallvec::SmallVec;

use crate::base::Checked;
use crate::base::tuning::FACE_COSINE;
use crate::geometry::MassProperties;
use crate::geometry::wide::{Kernel, WideCores};
use crate::math::wide::Real;
use crate::math::{Aabb, Dimension, Linear, Pose, Rotation, greatest};
use crate::per_dimension::PerDimension;

/// Below this fraction, shear is ignored, and corners of different heights count as level.
const NEGLIGIBLE_FRACTION: f32 = 1e-4;

/// In choosing contact points, a point counts as this much further out for each unit of depth. So level points keep
/// their order from step to step, and a tilted face yields its deepest point.
pub const DEPTH_WEIGHT: f32 = 20.0;

/// The separation of two convex shapes, in the frame of the first.
#[derive(Clone, Copy, Debug)]
pub struct Separation<D: Dimension> {
    /// The unit normal, from the first shape towards the second.
    pub normal: D::Vector,
    /// The separation along the normal, which is negative where the shapes overlap.
    pub distance: f32,
    /// The point of the second shape that is nearest to, or deepest in, the first.
    pub point: D::Vector,
}

/// Contact points on the second of two shapes, each with its separation from the first.
pub type Patch<D> = SmallVec<[(<D as Dimension>::Vector, f32); 16]>;

/// The geometry that is written once for each dimension. `pose` places `b` in the frame of `a`.
pub trait Core<D: Dimension>: Clone + Debug + PartialEq + Send + Sync + 'static {
    /// The cache with which one call of `separation` warm starts the next.
    type Hint: Copy + Debug + Default + Send + Sync;
    /// A pair of cores in each SIMD lane.
    type Wide<L: Real>: WideCores<D, L>;

    /// A point, a segment or, in space, a triangle.
    fn simplex(vertices: &[D::Vector]) -> Self;
    fn cuboid(half_size: D::Vector) -> Self;
    fn hull(points: &[D::Vector]) -> Checked<Self>;

    /// Makes a frustum from its bottom radius, top radius and height. Returns `None` in 2D.
    fn frustum(_: [f32; 3]) -> Option<Self> {
        None
    }

    fn as_frustum(&self) -> Option<[f32; 3]> {
        None
    }

    /// Makes the hull of two balls on the y axis from its bottom radius, top radius and length. Returns `None` in 2D.
    fn two_balls(_: [f32; 3]) -> Option<Self> {
        None
    }

    fn as_two_balls(&self) -> Option<[f32; 3]> {
        None
    }

    /// An axis of rotational symmetry through the core's origin, or zero if there is none. A point needs none.
    fn axis_of_symmetry(&self) -> D::Angular {
        D::Angular::ZERO
    }

    /// The kind of core: 0 for a point, 1 for a segment, 2 for a box or its like, and 3 for the rest.
    fn family(&self) -> u8;
    fn prefetch(&self);

    /// The farthest point along `direction`.
    fn support(&self, direction: D::Vector) -> D::Vector;
    /// The dot product of the support point with `direction`, which is quicker to find than the point.
    fn reach(&self, direction: D::Vector) -> f32;
    /// The tightest bounding box of the core at `rotation`.
    fn bounds(&self, rotation: D::Rotation) -> Aabb<D>;
    /// Points whose hull is the core, or nearly so where it is curved.
    fn corners(&self) -> SmallVec<[D::Vector; 8]>;
    /// The normal of the flat face that points most nearly along `direction`.
    fn face_normal(&self, direction: D::Vector) -> Option<D::Vector>;
    /// The normal of a flat face that is likely to separate the core from a shape around `point`.
    fn face_towards(&self, point: D::Vector) -> Option<D::Vector>;
    /// The radius of a ball that fits inside the core.
    fn inner_radius(&self) -> f32;
    /// The core scaled along its axes, or `None` if the result would not be the same kind of core.
    fn stretched(&self, scale: D::Vector) -> Option<Self>;
    /// The mass properties at unit density with this rounding radius, if there is a formula for them.
    fn mass(&self, radius: f32) -> Option<MassProperties<D>>;

    /// The separation of the two cores, without their radii. Once the distance is known to exceed `limit`, a lower
    /// bound may be returned.
    fn separation(a: &Convex<D>, b: &Convex<D>, pose: &Pose<D>, limit: f32, hint: &mut Self::Hint) -> Separation<D>;
    /// Adds to `patch` the corners of the part of `b` that faces `a` along `normal`.
    fn clip(a: &Self, b: &Self, pose: &Pose<D>, normal: D::Vector, patch: &mut Patch<D>);
    /// Whether any SIMD kernel takes this core as `b`.
    fn fits_lanes(&self) -> bool;
    /// The SIMD kernel, if any, that does the work of `separation` and `clip` with this core as `a` and `other` as `b`.
    fn kernel(&self, other: &Self) -> Option<Kernel>;
    /// The core's half size, if it is known to be a box aligned with its own axes.
    fn as_box(&self) -> Option<D::Vector> {
        None
    }
    /// The outward normal and the offset of each face, for a core that has a volume and only flat faces.
    fn planes(&self) -> Option<impl Iterator<Item = (D::Vector, f32)>>;

    /// Visits the ends of lines that show the core, rounded by `radius`.
    fn outline(&self, radius: f32, line: &mut dyn FnMut(D::Vector, D::Vector));
    /// Visits anticlockwise triangles that cover the shape.
    fn triangles(&self, triangle: &mut dyn FnMut([D::Vector; 3]));
    /// Unit vectors spread evenly, to stand in for a round surface.
    fn directions() -> impl Iterator<Item = D::Vector>;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Convex<D: Dimension> {
    pub core: D::Core,
    pub radius: f32,
    /// How far the core reaches from the shape's origin.
    pub extent: f32,
}

impl<D: Dimension> Convex<D> {
    pub fn new(core: D::Core, radius: f32) -> Self {
        let extent = core.corners().iter().map(|corner| corner.length_squared()).fold(0.0, f32::max).sqrt();
        Self { core, radius, extent }
    }

    pub fn point() -> Self {
        Self { core: D::Core::simplex(&[D::Vector::ZERO]), radius: 0.0, extent: 0.0 }
    }

    pub fn cuboid(half_size: D::Vector) -> Self {
        Self { core: D::Core::cuboid(half_size), radius: 0.0, extent: half_size.length() }
    }

    #[inline(always)]
    pub fn simplex(vertices: &[D::Vector]) -> Self {
        let extent = greatest(vertices.iter().map(|vertex| vertex.length_squared())).1.sqrt();
        Self { core: D::Core::simplex(vertices), radius: 0.0, extent }
    }

    /// Half the width of the shape where it is thinnest, or less.
    pub fn thickness(&self) -> f32 {
        self.core.inner_radius() + self.radius
    }

    /// The shape's half size, if it is a box that is not rounded.
    #[inline(always)]
    pub fn as_sharp_box(&self) -> Option<D::Vector> {
        self.core.as_box().filter(|_| self.radius == 0.0)
    }

    /// The normal of the face that `normal` matches to within [`FACE_COSINE`], if there is such a face.
    #[inline]
    pub fn face_along(&self, normal: D::Vector) -> Option<D::Vector> {
        self.core.face_normal(normal).filter(|face| face.dot(normal) >= FACE_COSINE)
    }

    /// How far the shape reaches along a unit vector.
    #[inline(always)]
    pub fn reach(&self, unit: D::Vector) -> f32 {
        self.core.reach(unit) + self.radius
    }

    /// How far the shape reaches along a unit vector when it is at `pose`.
    #[inline]
    pub fn extent_along(&self, pose: &Pose<D>, unit: D::Vector) -> f32 {
        self.core.reach(pose.rotation.unrotate(unit)) + pose.position.dot(unit) + self.radius
    }

    #[inline]
    pub fn bounds(&self, pose: &Pose<D>) -> Aabb<D> {
        if self.extent == 0.0 {
            return Aabb::centered(pose.position, D::Vector::splat(self.radius));
        }
        self.core.bounds(pose.rotation).shifted(pose.position).inflated(self.radius)
    }

    /// The separation from `other`, which is at `pose` in this shape's frame. See [`Core::separation`] for `limit`.
    #[inline]
    pub fn separation(&self, other: &Self, pose: &Pose<D>, limit: f32, hint: &mut Hint<D>) -> Separation<D> {
        let radii = self.radius + other.radius;
        let Separation { normal, distance, point } = D::Core::separation(self, other, pose, limit + radii, hint);
        Separation { normal, distance: distance - radii, point: point - normal * other.radius }
    }

    #[inline(always)]
    pub fn clip(&self, other: &Self, pose: &Pose<D>, normal: D::Vector, patch: &mut Patch<D>) {
        D::Core::clip(&self.core, &other.core, pose, normal, patch);
        for (point, distance) in patch {
            *point -= normal * other.radius;
            *distance -= self.radius + other.radius;
        }
    }

    pub fn mass(&self) -> MassProperties<D> {
        let approximate = || self.faceted(D::Vector::splat(1.0)).ok()?.mass(0.0);
        self.core.mass(self.radius).or_else(approximate).unwrap_or(MassProperties::NOTHING)
    }

    /// The shape scaled along its axes. A round shape that is scaled unevenly becomes a hull.
    pub fn scaled(&self, scale: D::Vector) -> Checked<Self> {
        let size = scale.map_each(f32::abs);
        let stays_round = self.radius == 0.0 || size.greatest() <= size.least() * 1.0001;
        Ok(match self.core.stretched(scale).filter(|_| stays_round) {
            Some(core) => Self::new(core, self.radius * size.at(0)),
            None => Self::new(self.faceted(scale)?, 0.0),
        })
    }

    /// The shape at `pose`, then scaled along the axes of the frame that it was placed in.
    pub fn placed_and_scaled(&self, pose: &Pose<D>, scale: D::Vector) -> Checked<Self> {
        let stretch = |v: D::Vector| pose.rotation.unrotate(pose.rotation.rotate(v) * scale);
        let along_axes = D::Vector::from_fn(|i| stretch(D::Vector::axis(i)).at(i));
        let shear = (0..D::AXES).map(|i| stretch(D::Vector::axis(i)).reject_from_unit(D::Vector::axis(i)).length());
        if shear.sum::<f32>() <= NEGLIGIBLE_FRACTION * scale.length() {
            return self.scaled(along_axes);
        }
        let corners = self.faceted(D::Vector::splat(1.0))?.corners();
        Ok(Self::new(D::Core::hull(&corners.iter().map(|&corner| stretch(corner)).collect::<Vec<_>>())?, 0.0))
    }

    /// A core with flat faces that stands in for the whole shape.
    pub fn faceted(&self, scale: D::Vector) -> Checked<D::Core> {
        self.faceted_along(D::Core::directions(), scale)
    }

    /// Works like [`Self::faceted`], but puts the corners of a round surface in these directions.
    pub fn faceted_along(&self, directions: impl Iterator<Item = D::Vector>, scale: D::Vector) -> Checked<D::Core> {
        let mut points = self.core.corners().into_vec();
        if self.radius > 0.0 {
            let swollen = |unit: D::Vector| {
                let height = points.iter().map(|point| point.dot(unit)).fold(f32::MIN, f32::max)
                    - NEGLIGIBLE_FRACTION * self.extent;
                let highest = points.iter().filter(move |point| point.dot(unit) >= height);
                highest.map(move |&point| point + unit * self.radius)
            };
            points = directions.flat_map(swollen).collect();
        }
        points.iter_mut().for_each(|point| *point = *point * scale);
        D::Core::hull(&points)
    }
}

pub type Hint<D> = <<D as PerDimension<D>>::Core as Core<D>>::Hint;

/// Unit vectors around a circle, as cosine and sine. If `count` is a multiple of four, one lies on each axis.
pub fn around_circle(count: usize) -> impl Iterator<Item = (f32, f32)> + Clone {
    (0..count).map(move |i| {
        let (sin, cos) = libm::sincos(std::f64::consts::TAU * i as f64 / count as f64);
        (cos as f32, sin as f32)
    })
}

/// Each item with the one after it, and the last with the first.
#[inline]
pub fn cyclic_pairs<T: Copy>(items: &[T]) -> impl Iterator<Item = (T, T)> {
    (0..items.len()).map(|i| (items[i], items[if i + 1 < items.len() { i + 1 } else { 0 }]))
}
