//! The manifold of two convex parts.
//!
//! A separation that this step's motion might close is checked by a sweep. A hit gives the manifold at the time of
//! impact, with its separations wound back to the start of the step. A miss gives none. So nothing tunnels, and there
//! are no phantoms: speculative contacts that stop shapes which would have missed each other.

use std::f32::consts::FRAC_1_SQRT_2;

use super::manifold::Manifold;
use super::near_parts::SeparatingAxis;
use super::recycling::Leeway;
use crate::geometry::shape::{Hint, Part, Patch, Separation, Verdict};
use crate::geometry::sweep::{SweepSample, SweptPair};
use crate::math::{Dimension, Linear, Rotation, Spatial};

#[derive(Clone, Copy)]
pub enum Outcome<D: Dimension> {
    /// The parts are separated along this axis. A [`ManifoldBuilder`] gives the axis in the frame of A's part, and a
    /// kernel gives it along the world's axes.
    Apart(SeparatingAxis<D>),
    /// The parts are near, but only at an internal edge, or with no point within the margin.
    Hidden,
    /// The parts pass close to each other in this step, but need no contact.
    Passing,
    /// A manifold was added, measured at this fraction of the step.
    Contact(f32),
}

impl<D: Dimension> Outcome<D> {
    /// How far the bodies can move before the outcome may change, given the contact margin.
    #[inline(always)]
    pub fn recycle_distance(&self, margin: f32) -> f32 {
        match *self {
            Self::Apart(axis) => (axis.separation - 0.5 * margin).lesser(f32::MAX),
            Self::Hidden | Self::Contact(0.0) => 0.5 * margin,
            Self::Passing | Self::Contact(_) => 0.0,
        }
    }

    /// The recycle distance of two convex shapes, with their separating axis. `in_world` rotates that axis to the
    /// world's frame.
    #[inline(always)]
    pub fn leeway(self, margin: f32, in_world: impl FnOnce(D::Vector) -> D::Vector) -> Leeway<D> {
        let axis = if let Self::Apart(axis) = self { in_world(axis.normal) } else { D::Vector::ZERO };
        Leeway { distance: self.recycle_distance(margin), axis }
    }
}

/// The inputs that all the parts of a pair share. Positions are measured from B's centre of mass.
pub struct ManifoldBuilder<D: Dimension> {
    pub offset: D::Vector,
    pub motions: [Spatial<D>; 2],
    pub margin: f32,
    pub tolerance: f32,
    /// The longest approach that needs no sweep.
    pub slack: f32,
    /// If the parts miss each other, a manifold that would end the step below this separation is a phantom.
    pub phantom_separation: f32,
}

impl<D: Dimension> ManifoldBuilder<D> {
    #[inline(always)]
    pub fn build(
        &self,
        parts: [&Part<D>; 2],
        swept: &SweptPair<D>,
        hint: &mut Hint<D>,
        manifolds: &mut Vec<Manifold<D>>,
    ) -> Outcome<D> {
        let limit = self.margin + swept.max_travel();
        let SweptPair { a, b } = swept;
        let sizes = a.convex.extent + a.convex.radius + b.convex.extent + b.convex.radius;
        let between = b.path.start.position - a.path.start.position;
        if between.length() - sizes > limit {
            let normal = a.path.start.rotation.unrotate(between * between.length().recip());
            return Outcome::Apart(SeparatingAxis { normal, separation: between.length() - sizes });
        }
        let start = swept.at_start(limit, hint);
        let distance = start.separation.distance;
        let apart = Outcome::Apart(SeparatingAxis { normal: start.separation.normal, separation: distance });
        if distance > limit || distance.is_nan() {
            return apart;
        }
        let approach = swept.approach(&start);
        let needs_sweep = self.needs_sweep(distance, approach);
        let hit = if needs_sweep { { *swept }.time_of_impact(start, 0.0, self.tolerance, *hint) } else { None };
        if hit.is_none() && distance > self.margin {
            return apart;
        }
        let sample = hit.unwrap_or(start);
        let Some(manifold) = self.add_manifold(parts, swept, &sample, self.margin + approach.max(0.0), manifolds)
        else {
            return if hit.is_some() { Outcome::Passing } else { Outcome::Hidden };
        };
        if needs_sweep && hit.is_none() && self.is_phantom(manifold) {
            manifolds.pop();
            return Outcome::Passing;
        }
        Outcome::Contact(sample.time)
    }

    /// Whether a separation that may close by `approach` needs a sweep.
    #[inline(always)]
    fn needs_sweep(&self, distance: f32, approach: f32) -> bool {
        (distance > self.tolerance)
            & (distance < approach + self.phantom_separation)
            & ((distance > self.margin) | (approach > self.slack))
    }

    /// Whether the manifold of parts that miss each other would still hold them back.
    #[inline(always)]
    fn is_phantom(&self, manifold: &Manifold<D>) -> bool {
        manifold
            .points()
            .iter()
            .any(|point| point.separation + manifold.opening(point.arm, self.motions) < self.phantom_separation)
    }

    /// Adds the manifold for a sample. It is built in place, since copying freshly written data would stall.
    #[inline(always)]
    fn add_manifold<'a>(
        &self,
        parts: [&Part<D>; 2],
        swept: &SweptPair<D>,
        sample: &SweepSample<D>,
        max_separation: f32,
        manifolds: &'a mut Vec<Manifold<D>>,
    ) -> Option<&'a Manifold<D>> {
        let SweepSample { time, frame, pose, separation: Separation { normal: found, distance, point } } = *sample;
        let normal = match parts[0].judge(found) {
            verdict if parts[1].has_joins() => agreed_normal(parts, pose.rotation, found, verdict)?,
            Verdict::Drop => return None,
            Verdict::Replace(normal) => normal,
            Verdict::Keep => found,
        };
        let a = swept.a.convex;
        let b = swept.b.convex;
        // A normal close to a face's is snapped to it, or a ball would catch on the edge of each tile.
        let face = a.face_along(normal);
        let is_replaced = normal != found;
        // A tip that has sunk through the next facet may be nearest to the back of this one, which must not hold it
        // beneath the surface.
        let middle_of_b = || 0.5 * (b.extent_along(&pose, normal) - b.extent_along(&pose, -normal));
        if is_replaced && parts[0].is_two_sided() && middle_of_b() < a.reach(normal) {
            return None;
        }
        let normal = face.unwrap_or(normal);
        let mut patch = Patch::<D>::new();
        if is_replaced || a.extent > 0.0 && b.extent > 0.0 {
            a.clip(b, &pose, normal, &mut patch);
        }
        if !is_replaced && patch.iter().all(|&(_, separation)| separation > distance + self.tolerance) {
            patch.push((point + (found - normal) * b.radius, distance));
        }
        if patch.iter().any(|&(_, separation)| separation > max_separation) {
            patch.retain(|&mut (_, separation)| separation <= max_separation);
        }
        if patch.is_empty() {
            return None;
        }
        let [shift_a, shift_b] = [self.motions[0].linear * time, self.motions[1].linear * time];
        patch.iter_mut().for_each(|(point, _)| *point = frame.transform_point(*point) - shift_b);
        manifolds.push(Manifold::blank());
        let manifold = manifolds.last_mut()?;
        manifold.normal = frame.rotation.rotate(normal);
        manifold.offset = self.offset + shift_b - shift_a;
        manifold.parts = parts.map(|part| part.index);
        manifold.is_on_face = face.is_some();
        manifold.time = time;
        if time > 0.0 {
            for (arm, separation) in &mut patch {
                *separation = (*separation - time * manifold.opening(*arm, self.motions)).max(0.0);
            }
        }
        manifold.set_points(&patch, self.tolerance);
        Some(manifold)
    }
}

/// Chooses the normal when both parts have internal edges. If one part replaces `found` with another normal, the other
/// part must accept nearly that normal. `turn` rotates B's frame to A's.
#[inline(never)]
fn agreed_normal<D: Dimension>(
    parts: [&Part<D>; 2],
    turn: D::Rotation,
    found: D::Vector,
    of_a: Verdict<D>,
) -> Option<D::Vector> {
    let of_b = |normal: D::Vector| match parts[1].judge(turn.unrotate(-normal)) {
        Verdict::Replace(own) => Verdict::Replace(-turn.rotate(own)),
        other => other,
    };
    let (normal, of_other) = match of_a {
        Verdict::Drop => return None,
        Verdict::Replace(normal) => (normal, of_b(normal)),
        Verdict::Keep => match of_b(found) {
            // A face of A has only its own normal, and B's next part is nearer to it.
            Verdict::Replace(_) if parts[0].convex.face_along(found).is_some() => return None,
            Verdict::Replace(normal) => (normal, parts[0].judge(normal)),
            verdict => (found, verdict),
        },
    };
    match of_other {
        Verdict::Keep => Some(normal),
        Verdict::Replace(other) => (other.dot(normal) > FRAC_1_SQRT_2).then_some(normal),
        Verdict::Drop => None,
    }
}
