//! The convex cores in 3D.

use std::f32::consts::PI;
use std::sync::Arc;

use glam::{Mat3, Quat, Vec3, Vec3Swizzles};
use smallvec::{SmallVec, smallvec};

use super::convex::{Convex, Core, Patch, Separation, around_circle, cyclic_pairs};
use super::hull::Hull;
use super::turned::{frustum_mass, two_balls_mass};
use crate::base::Checked;
use crate::geometry::MassProperties;
use crate::geometry::wide::{Kernel, WideSolids};
use crate::geometry::{cylinders, features, formulas, gjk};
use crate::math::wide::Real;
use crate::math::{Aabb, Dim3, Linear, Pose, greatest};

#[derive(Clone, Debug, PartialEq)]
pub enum Solid {
    Point(Vec3),
    Segment([Vec3; 2]),
    Triangle {
        vertices: [Vec3; 3],
        normal: Vec3,
    },
    /// A cuboid, given by its half size.
    Cuboid(Vec3),
    Hull(Arc<Hull>),
    /// A frustum along y. A cylinder has equal radii, and a cone has a zero radius at one end.
    Frustum {
        bottom: f32,
        top: f32,
        half_height: f32,
    },
    /// The hull of two balls on the y axis. One ball has a zero radius here, and gets its size from the rounding
    /// radius.
    TwoBalls {
        bottom: f32,
        top: f32,
        half_height: f32,
    },
}

/// A point on a rim is numbered by which end it is at, the sign of its x, and its z / (|x| + |z|), which is quantised
/// to this many steps on each side of zero.
const RIM_STEPS: f32 = 8000.0;

#[inline(always)]
fn rim_number(out: Vec3, is_top: bool) -> u32 {
    let place = (out.z / (out.x.abs() + out.z.abs()) * RIM_STEPS + (RIM_STEPS + 0.5)) as u16;
    u32::from(place) << 2 | u32::from(out.x < 0.0) << 1 | u32::from(is_top)
}

/// The direction from the axis to the rim's point with this number.
#[inline(always)]
fn rim_direction(number: u32) -> Vec3 {
    let z = (number >> 2) as f32 / RIM_STEPS - 1.0;
    radial(Vec3::new(if number & 2 == 0 { 1.0 - z.abs() } else { z.abs() - 1.0 }, 0.0, z))
}

/// Numbers a point on a ball by which end it is at, and by its direction in five bits for each axis. A hint keeps only
/// those 16 bits, so five finer bits for each axis go in the upper half.
fn ball_number(unit: Vec3, is_top: bool) -> u32 {
    let steps = (unit * 511.0 + 512.0).as_uvec3();
    let packed = |bits: glam::UVec3| (bits.x & 31) << 11 | (bits.y & 31) << 6 | (bits.z & 31) << 1;
    packed(steps) << 16 | packed(steps >> 5) | u32::from(is_top)
}

fn ball_direction(number: u32) -> Vec3 {
    Vec3::from_fn(|axis| (number >> (11 - 5 * axis) & 31) as f32 - 15.5).direction().unwrap_or(Vec3::Y)
}

/// The point of each ball that is farthest along a unit vector.
#[inline]
pub fn ball_tops([bottom, top]: [f32; 2], half_height: f32, unit: Vec3) -> [Vec3; 2] {
    [unit * bottom - Vec3::Y * half_height, unit * top + Vec3::Y * half_height]
}

#[inline(always)]
fn cuboid_corner(half: Vec3, index: u32) -> Vec3 {
    Vec3::from_fn(|axis| if index >> axis & 1 == 0 { half[axis] } else { -half[axis] })
}

/// The unit vector perpendicular to the y axis that is nearest to `direction`.
#[inline]
pub fn radial(direction: Vec3) -> Vec3 {
    direction.with_y(0.0).direction().unwrap_or(Vec3::X)
}

impl Solid {
    /// The farthest point along `direction`, and its number for [`Solid::vertex`].
    #[inline(always)]
    pub fn support_vertex(&self, direction: Vec3) -> (Vec3, u32) {
        let among = |vertices: &[Vec3]| {
            let index = greatest(vertices.iter().map(|vertex| vertex.dot(direction))).0;
            (vertices[index], index as u32)
        };
        match self {
            Self::Point(point) => (*point, 0),
            Self::Segment(ends) => {
                let is_end = ends[1].dot(direction) > ends[0].dot(direction);
                (ends[usize::from(is_end)], is_end.into())
            }
            Self::Triangle { vertices, .. } => among(vertices),
            Self::Hull(hull) => {
                let index = hull.vertices.farthest(direction);
                (hull.vertices.at(index), index as u32)
            }
            Self::Cuboid(half) => (half.copysign(direction), direction.is_negative_bitmask()),
            &Self::Frustum { bottom, top, half_height } => {
                let out = radial(direction);
                let rims = [out * bottom - Vec3::Y * half_height, out * top + Vec3::Y * half_height];
                let (point, end) = among(&rims);
                (point, rim_number(out, end == 1))
            }
            &Self::TwoBalls { bottom, top, half_height } => {
                let unit = direction.direction().unwrap_or(Vec3::Y);
                let (point, end) = among(&ball_tops([bottom, top], half_height, unit));
                (point, if [bottom, top][end as usize] > 0.0 { ball_number(unit, end == 1) } else { end })
            }
        }
    }

    #[inline]
    pub fn vertex(&self, index: u32) -> Option<Vec3> {
        match self {
            Self::Point(point) => Some(*point),
            Self::Segment(ends) => ends.get(index as usize).copied(),
            Self::Triangle { vertices, .. } => vertices.get(index as usize).copied(),
            Self::Hull(hull) => ((index as usize) < hull.vertices.len()).then(|| hull.vertices.at(index as usize)),
            Self::Cuboid(half) => Some(cuboid_corner(*half, index)),
            &Self::Frustum { bottom, top, half_height } => {
                let (radius, height) = if index & 1 == 1 { (top, half_height) } else { (bottom, -half_height) };
                Some(rim_direction(index) * radius + Vec3::Y * height)
            }
            &Self::TwoBalls { bottom, top, half_height } => {
                Some(ball_tops([bottom, top], half_height, ball_direction(index))[index as usize & 1])
            }
        }
    }

    fn edges(&self, line: &mut dyn FnMut(Vec3, Vec3)) {
        let mut ring = |ring: &[Vec3]| cyclic_pairs(ring).for_each(|(start, end)| line(start, end));
        match self {
            Self::Point(_) | Self::TwoBalls { .. } => {}
            Self::Segment(ends) => line(ends[0], ends[1]),
            Self::Triangle { vertices, .. } => ring(vertices),
            Self::Hull(hull) => (0..hull.normals.len()).for_each(|face| ring(hull.ring(face))),
            &Self::Cuboid(half) => {
                let edges = (0..8).flat_map(|from| [1, 2, 4].map(|axis| (from, from | axis)));
                let edges = edges.filter(|(from, to)| from != to);
                edges.for_each(|(from, to)| line(cuboid_corner(half, from), cuboid_corner(half, to)));
            }
            Self::Frustum { .. } => {
                let corners = self.corners();
                let (bottom, top) = corners.split_at(corners.len() / 2);
                ring(bottom);
                ring(top);
                bottom.iter().zip(top).step_by(bottom.len() / 4).for_each(|(&low, &high)| line(low, high));
            }
        }
    }
}

fn capsule_mass([start, end]: [Vec3; 2], radius: f32) -> MassProperties<Dim3> {
    let length = (end - start).length();
    let square = radius * radius;
    let tube = PI * square * length;
    let caps = 4.0 / 3.0 * PI * square * radius;
    let along = (0.5 * tube + 0.4 * caps) * square;
    let across = tube * (square / 4.0 + length * length / 12.0)
        + caps * (0.4 * square + length * length / 4.0 + 0.375 * length * radius);
    let axis = (end - start).direction().unwrap_or(Vec3::ZERO);
    let outer = Mat3::from_cols(axis * axis.x, axis * axis.y, axis * axis.z);
    let inertia = Mat3::IDENTITY * across + outer * (along - across);
    MassProperties { mass: tube + caps, center: (start + end) * 0.5, inertia }
}

impl Core<Dim3> for Solid {
    type Hint = gjk::Hint;
    type Wide<L: Real> = WideSolids<L>;

    #[inline(always)]
    fn simplex(vertices: &[Vec3]) -> Self {
        match *vertices {
            [a, b, c] => {
                Self::Triangle { vertices: [a, b, c], normal: (b - a).cross(c - a).direction().unwrap_or(Vec3::Y) }
            }
            [a, b] if a != b => Self::Segment([a, b]),
            _ => Self::Point(vertices[0]),
        }
    }

    fn cuboid(half_size: Vec3) -> Self {
        Self::Cuboid(half_size)
    }

    fn hull(points: &[Vec3]) -> Checked<Self> {
        Ok(Self::Hull(Arc::new(Hull::new(points)?)))
    }

    fn frustum([bottom, top, height]: [f32; 3]) -> Option<Self> {
        Some(Self::Frustum { bottom, top, half_height: 0.5 * height })
    }

    fn as_frustum(&self) -> Option<[f32; 3]> {
        if let &Self::Frustum { bottom, top, half_height } = self {
            Some([bottom, top, 2.0 * half_height])
        } else {
            None
        }
    }

    fn two_balls([bottom, top, length]: [f32; 3]) -> Option<Self> {
        Some(Self::TwoBalls { bottom, top, half_height: 0.5 * length })
    }

    fn as_two_balls(&self) -> Option<[f32; 3]> {
        if let &Self::TwoBalls { bottom, top, half_height } = self {
            Some([bottom, top, 2.0 * half_height])
        } else {
            None
        }
    }

    #[inline]
    fn axis_of_symmetry(&self) -> Vec3 {
        match self {
            Self::Frustum { .. } | Self::TwoBalls { .. } => Vec3::Y,
            Self::Segment(ends) if ends.iter().all(|end| end.x == 0.0 && end.z == 0.0) => Vec3::Y,
            Self::Point(_) | Self::Segment(_) | Self::Triangle { .. } | Self::Cuboid(_) | Self::Hull(_) => Vec3::ZERO,
        }
    }

    #[inline(always)]
    fn fits_lanes(&self) -> bool {
        self.half_size().is_some()
    }

    #[inline(always)]
    fn kernel(&self, other: &Self) -> Option<Kernel> {
        match self {
            _ if !other.fits_lanes() => None,
            Self::Cuboid(_) => Some(Kernel::Faces),
            Self::Triangle { .. } => Some(Kernel::Triangle),
            _ => (self.fits_lanes() && other.as_box().is_none()).then_some(Kernel::Segments),
        }
    }

    fn family(&self) -> u8 {
        match self {
            Self::Point(_) => 0,
            Self::Segment(_) => 1,
            Self::Cuboid(_) => 2,
            Self::Triangle { .. } | Self::Hull(_) | Self::Frustum { .. } | Self::TwoBalls { .. } => 3,
        }
    }

    #[inline(always)]
    fn prefetch(&self) {
        if let Self::Hull(hull) = self {
            hull.prefetch();
        }
    }

    #[inline(always)]
    fn support(&self, direction: Vec3) -> Vec3 {
        self.support_vertex(direction).0
    }

    #[inline(always)]
    fn reach(&self, direction: Vec3) -> f32 {
        let higher = |a: f32, b: f32| if a > b { a } else { b };
        match self {
            Self::Point(point) => point.dot(direction),
            Self::Segment([start, end]) => higher(start.dot(direction), end.dot(direction)),
            Self::Triangle { vertices: [a, b, c], .. } => {
                higher(higher(a.dot(direction), b.dot(direction)), c.dot(direction))
            }
            Self::Cuboid(half) => half.dot(direction.abs()),
            Self::Hull(hull) => hull.vertices.reach(direction),
            &Self::Frustum { bottom, top, half_height } => {
                let (out, up) = (direction.xz().length(), direction.y * half_height);
                higher(out * bottom - up, out * top + up)
            }
            &Self::TwoBalls { bottom, top, half_height } => {
                let (out, up) = (direction.length(), direction.y * half_height);
                higher(out * bottom - up, out * top + up)
            }
        }
    }

    #[inline]
    fn bounds(&self, rotation: Quat) -> Aabb<Dim3> {
        let axes = Dim3::matrix(rotation).transpose();
        let axes = [axes.x_axis, axes.y_axis, axes.z_axis];
        let extent = |sign: f32| Vec3::from_fn(|i| self.reach(axes[i] * sign) * sign);
        match self {
            Self::Cuboid(half) => Aabb::centered(Vec3::ZERO, Vec3::from_fn(|i| axes[i].abs().dot(*half))),
            Self::Segment(ends) => Aabb::around(ends.map(|end| Vec3::from_fn(|i| axes[i].dot(end)))),
            Self::Hull(hull) => hull.vertices.span(axes),
            Self::Point(_) | Self::Triangle { .. } | Self::Frustum { .. } | Self::TwoBalls { .. } => {
                Aabb { min: extent(-1.0), max: extent(1.0) }
            }
        }
    }

    fn corners(&self) -> SmallVec<[Vec3; 8]> {
        match *self {
            Self::Point(point) => smallvec![point],
            Self::Cuboid(half) => (0..8).map(|index| cuboid_corner(half, index)).collect(),
            Self::Frustum { bottom, top, half_height } => {
                let rim = |radius, y| around_circle(32).map(move |(cos, sin)| Vec3::new(cos * radius, y, sin * radius));
                rim(bottom, -half_height).chain(rim(top, half_height)).collect()
            }
            Self::TwoBalls { bottom, top, half_height } => {
                let [tip, center] =
                    if bottom > top { [half_height, -half_height] } else { [-half_height, half_height] };
                Self::directions()
                    .map(|unit| unit * bottom.max(top) + Vec3::Y * center)
                    .chain([Vec3::Y * tip])
                    .collect()
            }
            Self::Segment(_) | Self::Triangle { .. } | Self::Hull(_) => {
                (0..).map_while(|index| self.vertex(index)).collect()
            }
        }
    }

    #[inline]
    fn face_normal(&self, direction: Vec3) -> Option<Vec3> {
        let facing = |normal: Vec3| if normal.dot(direction) < 0.0 { -normal } else { normal };
        match self {
            Self::Point(_) | Self::Segment(_) | Self::TwoBalls { .. } => None,
            Self::Triangle { normal, .. } => Some(facing(*normal)),
            Self::Cuboid(_) => Some(facing(Vec3::axis(direction.abs().greatest_axis()))),
            Self::Hull(hull) => Some(hull.normals.at(hull.normals.farthest(direction))),
            Self::Frustum { top: 0.0, .. } => Some(Vec3::NEG_Y),
            Self::Frustum { bottom: 0.0, .. } => Some(Vec3::Y),
            Self::Frustum { .. } => Some(facing(Vec3::Y)),
        }
    }

    #[inline]
    fn face_towards(&self, point: Vec3) -> Option<Vec3> {
        match *self {
            Self::Cuboid(half) => Some(Vec3::axis((point.abs() - half).greatest_axis()).copysign(point)),
            Self::Triangle { vertices, .. } => self.face_normal(point - vertices[0]),
            Self::Point(_) | Self::Segment(_) | Self::Hull(_) | Self::Frustum { .. } | Self::TwoBalls { .. } => {
                self.face_normal(point)
            }
        }
    }

    fn inner_radius(&self) -> f32 {
        match self {
            Self::Point(_) | Self::Segment(_) | Self::Triangle { .. } | Self::TwoBalls { .. } => 0.0,
            Self::Cuboid(half) => half.least(),
            Self::Hull(hull) => {
                let center = hull.mass().center;
                let planes = self.planes().into_iter().flatten();
                planes.map(|(normal, offset)| offset - normal.dot(center)).fold(f32::MAX, f32::min).max(0.0)
            }
            &Self::Frustum { bottom, top, half_height } => {
                bottom.max(top).min(half_height) * if top == bottom { 1.0 } else { 0.5 }
            }
        }
    }

    fn stretched(&self, scale: Vec3) -> Option<Self> {
        let size = scale.abs();
        let turned = |bottom: f32, top: f32, half_height: f32| {
            let [bottom, top] = if scale.y > 0.0 { [bottom, top] } else { [top, bottom] };
            [bottom * size.x, top * size.x, 2.0 * half_height * size.y]
        };
        match *self {
            Self::Cuboid(half) => Some(Self::Cuboid(half * size)),
            Self::Hull(_) => Self::hull(&self.corners().iter().map(|&v| v * scale).collect::<Vec<_>>()).ok(),
            Self::Frustum { bottom, top, half_height } => {
                Self::frustum(turned(bottom, top, half_height)).filter(|_| (size.x - size.z).abs() <= 1e-4 * size.x)
            }
            // This core always has a rounding radius, so it is never scaled unevenly.
            Self::TwoBalls { bottom, top, half_height } => Self::two_balls(turned(bottom, top, half_height)),
            Self::Point(_) | Self::Segment(_) | Self::Triangle { .. } => {
                Some(Self::simplex(&self.corners().iter().map(|&v| v * scale).collect::<Vec<_>>()))
            }
        }
    }

    fn mass(&self, radius: f32) -> Option<MassProperties<Dim3>> {
        Some(match *self {
            Self::Point(center) => capsule_mass([center; 2], radius),
            Self::Segment(ends) => capsule_mass(ends, radius),
            Self::TwoBalls { bottom, top, half_height } => two_balls_mass([bottom + radius, top + radius], half_height),
            _ if radius > 0.0 => return None,
            Self::Triangle { .. } => MassProperties::NOTHING,
            Self::Hull(ref hull) => hull.mass(),
            Self::Cuboid(half) => {
                let mass = 8.0 * half.element_product();
                let square = half * half;
                let inertia = Mat3::from_diagonal((square.yzx() + square.zxy()) * (mass / 3.0));
                MassProperties { mass, center: Vec3::ZERO, inertia }
            }
            Self::Frustum { bottom, top, half_height } if top == bottom => {
                let (r2, h2) = (bottom * bottom, half_height * half_height);
                let mass = 2.0 * PI * r2 * half_height;
                let across = mass * (r2 / 4.0 + h2 / 3.0);
                MassProperties {
                    mass,
                    center: Vec3::ZERO,
                    inertia: Mat3::from_diagonal(Vec3::new(across, mass * r2 / 2.0, across)),
                }
            }
            Self::Frustum { bottom, top, half_height } => frustum_mass([bottom, top], [-half_height, half_height]),
        })
    }

    #[inline]
    fn separation(
        a: &Convex<Dim3>,
        b: &Convex<Dim3>,
        pose: &Pose<Dim3>,
        limit: f32,
        hint: &mut gjk::Hint,
    ) -> Separation<Dim3> {
        formulas::separation(&a.core, b, pose, limit)
            .or_else(|| cylinders::separation(a, b, pose, limit, hint))
            .unwrap_or_else(|| gjk::separation(a, b, pose, limit, hint))
    }

    #[inline]
    fn clip(a: &Self, b: &Self, pose: &Pose<Dim3>, normal: Vec3, patch: &mut Patch<Dim3>) {
        features::clip(a, b, pose, normal, patch);
    }

    #[inline]
    fn as_box(&self) -> Option<Vec3> {
        if let Self::Cuboid(half_size) = self { Some(*half_size) } else { None }
    }

    fn planes(&self) -> Option<impl Iterator<Item = (Vec3, f32)>> {
        let count = match self {
            Self::Cuboid(_) => 6,
            Self::Hull(hull) => hull.normals.len(),
            Self::Point(_)
            | Self::Segment(_)
            | Self::Triangle { .. }
            | Self::Frustum { .. }
            | Self::TwoBalls { .. } => return None,
        };
        Some((0..count).map(move |face| match self {
            Self::Hull(hull) => (hull.normals.at(face), hull.normals.at(face).dot(hull.ring(face)[0])),
            Self::Point(_)
            | Self::Segment(_)
            | Self::Triangle { .. }
            | Self::Cuboid(_)
            | Self::Frustum { .. }
            | Self::TwoBalls { .. } => {
                (Vec3::axis(face / 2) * if face % 2 == 0 { 1.0 } else { -1.0 }, self.support(Vec3::ONE)[face / 2])
            }
        }))
    }

    /// A rounded core is drawn by its silhouettes along the three axes.
    fn outline(&self, radius: f32, line: &mut dyn FnMut(Vec3, Vec3)) {
        if radius == 0.0 {
            return self.edges(line);
        }
        for axis in 0..3 {
            let u = Vec3::axis((axis + 1) % 3);
            let v = Vec3::axis((axis + 2) % 3);
            let units: Vec<Vec3> = around_circle(24).map(|(cos, sin)| u * cos + v * sin).collect();
            for lean in [1e-3, -1e-3].into_iter().take(if matches!(self, Self::Point(_)) { 1 } else { 2 }) {
                let mut ring = Vec::new();
                for (from, to) in cyclic_pairs(&units) {
                    let corner = self.support(from + to + Vec3::axis(axis) * lean);
                    ring.extend([corner + from * radius, corner + to * radius]);
                }
                cyclic_pairs(&ring).filter(|(start, end)| start != end).for_each(|(start, end)| line(start, end));
            }
        }
    }

    fn triangles(&self, triangle: &mut dyn FnMut([Vec3; 3])) {
        match self {
            Self::Triangle { vertices, .. } => triangle(*vertices),
            Self::Hull(hull) => hull.triangles().for_each(triangle),
            Self::Cuboid(half) => {
                for (axis, sign) in (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
                    let [out, u, v] = [0, 1, 2].map(|next| Vec3::AXES[(axis + next) % 3] * *half);
                    let [a, b, c, d] = [u + v, v - u, -u - v, u - v].map(|corner| (out + corner) * sign);
                    let halves = if sign > 0.0 { [[a, b, c], [a, c, d]] } else { [[a, c, b], [a, d, c]] };
                    halves.into_iter().for_each(&mut *triangle);
                }
            }
            Self::Point(_) | Self::Segment(_) | Self::Frustum { .. } | Self::TwoBalls { .. } => {
                Hull::new(&self.corners()).iter().flat_map(Hull::triangles).for_each(triangle)
            }
        }
    }

    fn directions() -> impl Iterator<Item = Vec3> {
        let latitudes = around_circle(20).skip(1).take(9);
        let rings = latitudes.flat_map(|(y, out)| around_circle(20).map(move |(x, z)| Vec3::new(x * out, y, z * out)));
        rings.chain([Vec3::Y, Vec3::NEG_Y])
    }
}
