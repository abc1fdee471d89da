//! The surface of a body as flat facets, for what acts on its area or its volume: water, wind and blasts.

use arrayvec::ArrayVec;
use smallvec::SmallVec;

use super::shape::{Convex, Core, Filled, Hint, Shape, Surface, around_circle, cyclic_pairs};
use crate::math::{Aabb, Dimension, Linear, Pose, Rotation, invert_or_zero};

/// A round surface has this many facets around. Its volume is then made exact, and its area is within 2%.
const ROUND_FACETS: usize = 12;
/// A facet is covered if another part holds the point that is this fraction of its own part's radius out from it.
const COVER_FRACTION: f32 = 1e-3;

/// A triangle in 3D, or a segment in 2D, where the third corner is not used.
#[derive(Clone, Copy, Debug)]
pub struct Facet<D: Dimension> {
    pub corners: [D::Vector; 3],
    pub normal: D::Vector,
    /// Whether the facet is left uncovered by the body's other parts.
    pub is_exposed: bool,
}

/// A convex part, or a whole filled mesh.
#[derive(Clone, Debug)]
pub struct SkinPart<D: Dimension> {
    /// The part's centroid in the body's frame, which its facets are measured from.
    pub center: D::Vector,
    pub half_size: D::Vector,
    pub radius: f32,
    pub volume: f32,
    /// The part's facets. A ball has none.
    pub facets: Vec<Facet<D>>,
}

#[derive(Clone, Debug)]
pub struct Skin<D: Dimension> {
    pub parts: Vec<SkinPart<D>>,
    /// The radius of the whole skin about its centroid, which does not depend on how it is cut into parts.
    pub radius: f32,
}

impl<D: Dimension> Facet<D> {
    /// The length of a segment, or the area of a triangle.
    #[inline(always)]
    pub fn size(corners: &[D::Vector; 3]) -> f32 {
        let [a, b, c] = *corners;
        if D::AXES == 2 { (b - a).length() } else { 0.5 * D::cross(b - a, c - a).length() }
    }

    /// Visits quadrature points, each weighted by its fraction of the facet's size, that integrate any quadratic
    /// exactly.
    #[inline(always)]
    pub fn for_each_sample(corners: &[D::Vector; 3], mut visit: impl FnMut(D::Vector, f32)) {
        const GAUSS_PLACE: f32 = 0.211_324_87;
        let [a, b, c] = *corners;
        let weight = Self::size(corners) / D::AXES as f32;
        if D::AXES == 2 {
            [GAUSS_PLACE, 1.0 - GAUSS_PLACE].into_iter().for_each(|fraction| visit(a + (b - a) * fraction, weight));
        } else {
            [a + b, b + c, c + a].into_iter().for_each(|twice| visit(twice * 0.5, weight));
        }
    }

    /// Clips a facet against up to five planes, each a normal and an offset, and visits the pieces behind them all.
    #[inline]
    pub fn clip(corners: &[D::Vector; 3], planes: &[(D::Vector, f32)], mut visit: impl FnMut(&[D::Vector; 3])) {
        let mut ring: ArrayVec<D::Vector, 16> = corners[..D::AXES].iter().copied().collect();
        for &(normal, offset) in planes {
            let height = |point: D::Vector| normal.dot(point) - offset;
            if ring.iter().all(|&corner| height(corner) <= 0.0) {
                continue;
            }
            let whole = std::mem::take(&mut ring);
            for (start, end) in cyclic_pairs(&whole) {
                let (before, after) = (height(start), height(end));
                let crossing = (before <= 0.0) != (after <= 0.0);
                let kept = [(before <= 0.0, start), (crossing, start + (end - start) * (before / (before - after)))];
                kept.into_iter().filter(|it| it.0).for_each(|it| _ = ring.try_push(it.1));
            }
            if D::AXES == 2 {
                // As a ring, a segment runs there and back, so a plane crosses it twice.
                ring.truncate(2);
            }
        }
        match ring[..] {
            [a, b] if D::AXES == 2 => visit(&[a, b, b]),
            [first, ref rest @ ..] => rest.windows(2).for_each(|edge| visit(&[first, edge[0], edge[1]])),
            [] => {}
        }
    }
}

impl<D: Dimension> SkinPart<D> {
    fn new(convex: &Convex<D>, pose: &Pose<D>) -> Self {
        let mass = convex.mass();
        let is_ball = convex.core.family() == 0;
        let facets = if is_ball { Vec::new() } else { facets(convex, pose.rotation) };
        let corners = || facets.iter().flat_map(|facet| facet.corners);
        Self {
            center: pose.transform_point(mass.center),
            half_size: if is_ball { D::Vector::splat(convex.radius) } else { Aabb::<D>::around(corners()).half_size() },
            radius: if is_ball { convex.radius } else { corners().map(Linear::length).fold(0.0, f32::max) },
            volume: mass.mass,
            facets,
        }
    }

    fn of_mesh(Filled { mesh, interior }: &Filled<D>, pose: &Pose<D>) -> Self {
        let facet = |(index, normal): (u32, D::Vector)| Facet {
            corners: mesh.corners(index).map(|corner| pose.rotation.rotate(corner - interior.mass.center)),
            normal: pose.rotation.rotate(normal),
            is_exposed: true,
        };
        let facets: Vec<_> = (0..).zip(interior.spikes.iter().map(|spike| spike.outward)).map(facet).collect();
        let corners = || facets.iter().flat_map(|facet| facet.corners);
        Self {
            center: pose.transform_point(interior.mass.center),
            half_size: Aabb::<D>::around(corners()).half_size(),
            radius: corners().map(Linear::length).fold(0.0, f32::max),
            volume: interior.mass.mass,
            facets,
        }
    }

    /// The distance from `point` to the farthest point of this part.
    fn reach_from(&self, point: D::Vector) -> f32 {
        let corners = self.facets.iter().flat_map(|facet| facet.corners);
        let farthest = corners.map(|corner| (self.center - point + corner).length()).reduce(f32::max);
        farthest.unwrap_or((self.center - point).length() + self.radius)
    }

    /// The facets of a ball with a radius of 1.
    pub fn facets_of_ball() -> Vec<Facet<D>> {
        facets(&Convex { radius: 1.0, ..Convex::point() }, D::Rotation::NONE)
    }
}

/// The facets of a convex shape about its centroid, scaled to enclose the shape's exact volume.
fn facets<D: Dimension>(convex: &Convex<D>, rotation: D::Rotation) -> Vec<Facet<D>> {
    let latitudes = around_circle(ROUND_FACETS).take(ROUND_FACETS / 2 + 1);
    let ring = |(y, out): (f32, f32)| {
        around_circle(ROUND_FACETS).map(move |(x, z)| D::Vector::from_fn(|axis| [x * out, y, z * out][axis]))
    };
    let faceted = match D::AXES {
        _ if convex.radius == 0.0 => Ok(convex.core.clone()),
        2 => convex.faceted(D::Vector::splat(1.0)),
        _ => convex.faceted_along(latitudes.flat_map(ring), D::Vector::splat(1.0)),
    };
    let Ok(core) = faceted else { return Vec::new() };
    let mut all = Vec::new();
    if D::AXES == 2 {
        all.extend(cyclic_pairs(&core.corners()).map(|(start, end)| [start, end, end]));
    } else {
        core.triangles(&mut |corners| all.push(corners));
    }

    let mass = convex.mass();
    let facet = |corners: [D::Vector; 3]| {
        let corners @ [a, b, c] = corners.map(|corner| rotation.rotate(corner - mass.center));
        let along = (b - a).direction()?;
        let out = if D::AXES == 2 {
            a.reject_from_unit(along)
        } else {
            D::cross_spin(D::Angular::from_fn(|i| along.at(i)), c - a)
        };
        let normal = out.direction()?;
        Some(Facet { corners, normal: normal * normal.dot(a).signum(), is_exposed: true })
    };
    let mut facets: Vec<_> = all.into_iter().filter_map(facet).collect();
    let cone =
        |facet: &Facet<D>| Facet::<D>::size(&facet.corners) * facet.normal.dot(facet.corners[0]) / D::AXES as f32;
    let scale = libm::powf(mass.mass * invert_or_zero(facets.iter().map(cone).sum()), 1.0 / D::AXES as f32);
    facets.iter_mut().for_each(|facet| facet.corners = facet.corners.map(|corner| corner * scale));
    facets
}

impl<D: Dimension> Skin<D> {
    /// Builds the skin of shapes at these poses in a body's frame.
    pub fn new<'a>(shapes: impl Iterator<Item = (&'a Shape<D>, Pose<D>)>) -> Self {
        let shapes: SmallVec<[_; 4]> = shapes.collect();
        let mut parts = Vec::new();
        for (shape, pose) in &shapes {
            if let Some(filled) = shape.as_filled() {
                parts.push(SkinPart::of_mesh(filled, pose));
                continue;
            }
            shape.for_each_part(&shape.bounds(&Pose::IDENTITY), |part| {
                parts.push(SkinPart::new(part.convex, &(*pose * part.pose.unwrap_or_default())));
            });
        }
        let is_inside = |point: D::Vector, own_center: D::Vector| {
            shapes.iter().any(|(shape, pose)| {
                let (point, mut holds) = (pose.inverse_transform_point(point), false);
                shape.for_each_part(&Aabb::around([point]), |part| {
                    let frame = part.pose.unwrap_or_default();
                    let probe = Pose::at(frame.inverse_transform_point(point));
                    let separation =
                        part.convex.separation(&Convex::point(), &probe, 0.0, &mut Hint::<D>::default()).distance;
                    holds |=
                        separation <= 0.0 && (*pose * frame).transform_point(part.convex.mass().center) != own_center;
                });
                holds
            })
        };
        if parts.len() > 1 {
            for SkinPart { center, radius, facets, .. } in &mut parts {
                for facet in facets {
                    let middle = facet.corners[..D::AXES].iter().fold(D::Vector::ZERO, |sum, &corner| sum + corner);
                    let outside = middle * (1.0 / D::AXES as f32) + facet.normal * (COVER_FRACTION * *radius);
                    facet.is_exposed = !is_inside(*center + outside, *center);
                }
            }
        }
        let inverse_volume = invert_or_zero(parts.iter().map(|part| part.volume).sum());
        let centroid = parts.iter().fold(D::Vector::ZERO, |sum, it| sum + it.center * (it.volume * inverse_volume));
        let radius = parts.iter().map(|part| part.reach_from(centroid)).fold(0.0, f32::max);
        Self { parts, radius }
    }
}
