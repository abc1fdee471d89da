//! The path of a path joint: a cubic spline through points, with a frame that travels along it.

use std::sync::Arc;

use crate::base::{Checked, InputError};
use crate::math::{Dimension, Linear, Pose, Rotation, check, invert_or_zero};

const MAX_POINTS: usize = 100_000;
/// Neighbouring points are merged if they are closer than this fraction of the path's length.
const SAME_POINT_FRACTION: f32 = 1e-6;
/// The number of sweeps that solve for the slopes. Each at least halves their error.
const SLOPE_SWEEPS: u32 = 24;
/// Newton's method ends after this many steps, or at a step below `NEWTON_FRACTION` of its segment.
const NEWTON_STEPS: u32 = 16;
const NEWTON_FRACTION: f32 = 1e-4;
/// The nodes and weights of Gaussian quadrature from 0 to 1.
const GAUSS: [(f32, f32); 3] = [(0.112_701_67, 5.0 / 18.0), (0.5, 8.0 / 18.0), (0.887_298_35, 5.0 / 18.0)];
/// The frame rolls back to level by at most this many radians for each radian of bend. A steeper spiral banks it.
const LEVELLING_RATE: f32 = 2.0;

/// A smooth curve through points, for [`JointKind::Path`](crate::JointKind::Path). Clones share their data.
///
/// A path that is made from invalid points keeps its error, and is refused when it is added to a world.
#[derive(Clone, Debug, PartialEq)]
pub struct JointPath<D: Dimension>(Arc<Spline<D>>);

#[derive(Debug, PartialEq)]
struct Spline<D: Dimension> {
    points: Vec<D::Vector>,
    is_closed: bool,
    /// The knots. The last knot of a closed path coincides with the first.
    knots: Checked<Vec<Knot<D>>>,
}

/// The start of a segment.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Knot<D: Dimension> {
    position: D::Vector,
    /// The spline's parameter, which is the sum of the chord lengths before this knot.
    parameter: f32,
    /// The derivative of the position with respect to the parameter.
    slope: D::Vector,
    /// The arc length from the start of the curve, in m.
    distance: f32,
    rotation: D::Rotation,
    /// The roll about the tangent between this knot and the next, in rad.
    roll: f32,
    /// The derivative of the roll with respect to the parameter.
    roll_slope: f32,
}

/// The curve at one parameter.
struct Sample<'a, D: Dimension> {
    ends: [&'a Knot<D>; 2],
    /// The position within the segment, from 0 to 1.
    fraction: f32,
    /// The offset from the segment's first knot.
    offset: D::Vector,
    slope: D::Vector,
    bend: D::Vector,
}

/// The place on a path that is nearest to a point.
#[derive(Clone, Copy)]
pub struct PathPlace<D: Dimension> {
    pub parameter: f32,
    /// The distance along the path, or along its straight continuation beyond an end, in m.
    pub distance: f32,
    /// The vector from the place to the point.
    pub separation: D::Vector,
    pub rotation: D::Rotation,
    /// The rate at which the frame rotates along the path, in rad/m.
    pub curvature: D::Angular,
}

impl<D: Dimension> JointPath<D> {
    /// Makes a path through up to 100,000 points, in m. A closed path continues from the last point to the first.
    pub fn new(points: &[D::Vector], is_closed: bool) -> Self {
        Self(Arc::new(Spline { points: points.to_vec(), is_closed, knots: fit(points, is_closed) }))
    }

    /// Returns the error in the path's points, if any.
    pub fn check(&self) -> Result<(), InputError> {
        self.0.knots.as_ref().map(drop).map_err(InputError::clone)
    }

    /// The points that the path was made from.
    pub fn points(&self) -> &[D::Vector] {
        &self.0.points
    }

    /// Whether the path is a loop.
    pub fn is_closed(&self) -> bool {
        self.0.is_closed
    }

    /// The length of the curve, in m.
    pub fn length(&self) -> f32 {
        self.knots().last().map_or(0.0, |last| last.distance)
    }

    /// The frame at `distance` metres along the path. Its x axis is the tangent, and in 3D its z axis stays level.
    pub fn pose_at(&self, distance: f32) -> Pose<D> {
        let knots = self.knots();
        if knots.is_empty() || !distance.is_finite() {
            return Pose::IDENTITY;
        }
        let distance = self.within(distance, self.length());
        let ends = segment(knots, |knot| knot.distance <= distance);
        let mut sample = Sample::new(ends, ends[0].parameter);
        for _ in 0..NEWTON_STEPS {
            let step = (distance - sample.distance()) * invert_or_zero(sample.slope.length());
            sample = Sample::new(ends, sample.parameter() + step);
        }
        Pose::new(ends[0].position + sample.offset, sample.rotation())
    }

    /// The distance along the path of the place that is nearest to `point`, in m.
    pub fn distance_along(&self, point: D::Vector) -> f32 {
        if self.knots().is_empty() {
            return 0.0;
        }
        self.within(self.nearest(None, |knot| point - knot).distance, self.length())
    }

    fn knots(&self) -> &[Knot<D>] {
        self.0.knots.as_deref().unwrap_or_default()
    }

    fn within(&self, value: f32, end: f32) -> f32 {
        if self.is_closed() { value.rem_euclid(end) } else { value.max(0.0).min(end) }
    }

    /// Finds the place nearest to a point, searching from the parameter `start` or else over the whole path. `way_from`
    /// gives the vector from a knot to the point, which keeps its precision far from the origin.
    pub(crate) fn nearest(&self, start: Option<f32>, way_from: impl Fn(D::Vector) -> D::Vector) -> PathPlace<D> {
        let knots = self.knots();
        let sample_at = |parameter: f32| {
            let parameter = self.within(parameter, knots[knots.len() - 1].parameter);
            let sample = Sample::new(segment(knots, |knot| knot.parameter <= parameter), parameter);
            let separation = way_from(sample.ends[0].position) - sample.offset;
            (sample, separation)
        };
        let nearest_of_all = || {
            let fractions = || (0..8u8).map(|eighth| f32::from(eighth) / 8.0);
            let tries = knots.windows(2).flat_map(|ends| {
                fractions().map(|fraction| ends[0].parameter + fraction * (ends[1].parameter - ends[0].parameter))
            });
            let tries = tries.map(|parameter| (parameter, sample_at(parameter).1.length_squared()));
            tries.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |best| best.0)
        };
        let (mut sample, mut separation) = sample_at(start.unwrap_or_else(nearest_of_all));
        for _ in 0..NEWTON_STEPS {
            let rate = sample.slope.length_squared() + (-separation.dot(sample.bend)).max(0.0);
            let before = sample.parameter();
            (sample, separation) = sample_at(before + separation.dot(sample.slope) * invert_or_zero(rate));
            if (sample.parameter() - before).abs() <= NEWTON_FRACTION * sample.span() {
                break;
            }
        }
        let tangent = sample.tangent();
        let inverse_speed = invert_or_zero(sample.slope.length());
        let roll = axial::<D>(tangent) * sample.roll().1;
        PathPlace {
            parameter: sample.parameter(),
            distance: sample.distance() + separation.dot(tangent),
            separation,
            rotation: sample.rotation(),
            curvature: (D::cross(tangent, sample.bend) * inverse_speed + roll) * inverse_speed,
        }
    }
}

/// The unit rotation vector about a direction. It is zero in 2D.
fn axial<D: Dimension>(direction: D::Vector) -> D::Angular {
    if D::AXES == 3 { D::Angular::from_fn(|axis| direction.at(axis)) } else { D::Angular::ZERO }
}

fn segment<D: Dimension>(knots: &[Knot<D>], is_passed: impl Fn(&Knot<D>) -> bool) -> [&Knot<D>; 2] {
    let end = knots.partition_point(is_passed).clamp(1, knots.len() - 1);
    [&knots[end - 1], &knots[end]]
}

/// Evaluates the cubic that changes by `change` over `span`, with these slopes at its ends. Returns its offset from the
/// start, and its first and second derivatives.
fn hermite<V: Linear>(change: V, [start, end]: [V; 2], span: f32, fraction: f32) -> (V, V, V) {
    let chord = change * (1.0 / span);
    let square = chord * 3.0 - start * 2.0 - end;
    let cube = start + end - chord * 2.0;
    (
        (start + (square + cube * fraction) * fraction) * (fraction * span),
        start + (square * 2.0 + cube * (3.0 * fraction)) * fraction,
        (square * 2.0 + cube * (6.0 * fraction)) * (1.0 / span),
    )
}

impl<'a, D: Dimension> Sample<'a, D> {
    fn new(ends @ [start, end]: [&'a Knot<D>; 2], parameter: f32) -> Self {
        let span = end.parameter - start.parameter;
        let fraction = ((parameter - start.parameter) / span).clamp(0.0, 1.0);
        let (offset, slope, bend) = hermite(end.position - start.position, [start.slope, end.slope], span, fraction);
        Self { ends, fraction, offset, slope, bend }
    }

    fn span(&self) -> f32 {
        self.ends[1].parameter - self.ends[0].parameter
    }

    fn parameter(&self) -> f32 {
        self.ends[0].parameter + self.fraction * self.span()
    }

    fn distance(&self) -> f32 {
        let way = self.fraction * self.span();
        let speed = |place: f32| Self::new(self.ends, self.ends[0].parameter + place * way).slope.length();
        self.ends[0].distance + way * GAUSS.iter().map(|&(place, weight)| weight * speed(place)).sum::<f32>()
    }

    fn tangent(&self) -> D::Vector {
        self.slope.direction().unwrap_or(self.ends[0].rotation.rotate(D::Vector::axis(0)))
    }

    /// The roll since the segment's first knot, and its derivative.
    fn roll(&self) -> (f32, f32) {
        let (offset, slope, _) =
            hermite(self.ends[0].roll, self.ends.map(|end| end.roll_slope), self.span(), self.fraction);
        (offset, slope)
    }

    fn rotation(&self) -> D::Rotation {
        let rotation = self.ends[0].rotation;
        let bent = D::Rotation::between(rotation.rotate(D::Vector::axis(0)), self.tangent()).compose(rotation);
        bent.turned(axial::<D>(self.tangent()) * self.roll().0).renormalized()
    }
}

fn fit<D: Dimension>(points: &[D::Vector], is_closed: bool) -> Checked<Vec<Knot<D>>> {
    check::require(points.len() <= MAX_POINTS, "path's number of points", points.len(), "use at most 100,000")?;
    points.iter().try_for_each(|&point| check::finite("path point", point))?;
    let least_chord = SAME_POINT_FRACTION * points.windows(2).map(|ends| (ends[1] - ends[0]).length()).sum::<f32>();
    let mut positions = points.to_vec();
    positions.extend(points.first().filter(|_| is_closed));
    positions.dedup_by(|later, earlier| (*later - *earlier).length() <= least_chord);
    if positions.len() < if is_closed { 4 } else { 2 } {
        return Err(InputError::new("path", "has too few points", "give two different points, or three for a loop"));
    }
    let mut knots: Vec<Knot<D>> = Vec::new();
    for position in positions {
        let parameter = knots.last().map_or(0.0, |last| last.parameter + (position - last.position).length());
        let rotation = D::Rotation::NONE;
        knots.push(Knot {
            position,
            parameter,
            slope: D::Vector::ZERO,
            distance: 0.0,
            rotation,
            roll: 0.0,
            roll_slope: 0.0,
        });
    }
    find_slopes(&mut knots, is_closed);
    for index in 1..knots.len() {
        knots[index].distance = Sample::new([&knots[index - 1], &knots[index]], knots[index].parameter).distance();
    }
    find_rotations(&mut knots, is_closed);
    Ok(knots)
}

/// Finds the slopes that make the curvature continuous, by Gauss-Seidel sweeps. An open path ends in parabolas.
fn find_slopes<D: Dimension>(knots: &mut [Knot<D>], is_closed: bool) {
    let last = knots.len() - 1;
    let chord = |ends: &[Knot<D>]| {
        let span = ends[1].parameter - ends[0].parameter;
        ((ends[1].position - ends[0].position) * (1.0 / span), span)
    };
    let chords: Vec<_> = knots.windows(2).map(chord).collect();
    (0..=last).for_each(|index| knots[index].slope = chords[index.min(last - 1)].0);
    for _ in 0..SLOPE_SWEEPS {
        for index in usize::from(!is_closed)..last {
            let earlier = (index + last - 1) % last;
            let [(before, before_span), (after, after_span)] = [chords[earlier], chords[index]];
            let from_before = (before * 3.0 - knots[earlier].slope) * after_span;
            let from_after = (after * 3.0 - knots[index + 1].slope) * before_span;
            knots[index].slope = (from_before + from_after) * (0.5 / (before_span + after_span));
        }
        if is_closed {
            knots[last].slope = knots[0].slope;
        } else {
            knots[0].slope = chords[0].0 * 2.0 - knots[1].slope;
            knots[last].slope = chords[last - 1].0 * 2.0 - knots[last - 1].slope;
        }
    }
}

/// Carries a frame along the path with the least rotation, and rolls it back towards level, either way up.
fn find_rotations<D: Dimension>(knots: &mut [Knot<D>], is_closed: bool) {
    // This gives the roll that brings a frame's y axis nearest to a direction, and how well defined it is, from 0 to 1.
    let roll_towards = |rotation: D::Rotation, direction: D::Vector| {
        let own = rotation.unrotate(direction);
        let (y, z) = (own.at(1), own.at(D::AXES - 1));
        if D::AXES == 3 { (libm::atan2f(z, y), y * y + z * z) } else { (0.0, 0.0) }
    };
    let (forward, up) = (D::Vector::axis(0), D::Vector::axis(1));
    let carry = |knots: &mut [Knot<D>], roll: &dyn Fn(&[Knot<D>], D::Rotation) -> f32| {
        for index in 1..knots.len() {
            let end = |knots: &[Knot<D>]| Sample::new([&knots[index - 1], &knots[index]], f32::MAX).rotation();
            knots[index - 1].roll = roll(&knots[index - 1..=index], end(knots));
            knots[index].rotation = end(knots);
        }
    };
    let tangent = knots[0].slope.direction().unwrap_or(forward);
    let first = D::Rotation::between(forward, tangent);
    knots[0].rotation = first.turned(axial::<D>(tangent) * roll_towards(first, up).0);
    carry(knots, &|ends, unrolled| {
        let (roll, levelness) = roll_towards(unrolled, up);
        let bend = (unrolled.rotate(forward) - ends[0].rotation.rotate(forward)).length();
        (0.5 * libm::sinf(2.0 * roll)).clamp_length_to(LEVELLING_RATE * levelness * bend)
    });
    if is_closed {
        let last = knots[knots.len() - 1];
        let roll_per_metre = roll_towards(last.rotation, knots[0].rotation.rotate(up)).0 / last.distance;
        carry(knots, &|ends, _| ends[0].roll + roll_per_metre * (ends[1].distance - ends[0].distance));
    }
    // A jump in the rate of roll would take energy from a body that follows it.
    let rates: Vec<_> = knots.windows(2).map(|ends| ends[0].roll / (ends[1].parameter - ends[0].parameter)).collect();
    let last = rates.len() - 1;
    let ends = if is_closed { [rates[last], rates[0]] } else { [rates[0], rates[last]] };
    for (index, knot) in knots.iter_mut().enumerate() {
        let before = index.checked_sub(1).map_or(ends[0], |before| rates[before]);
        knot.roll_slope = 0.5 * (before + rates.get(index).unwrap_or(&ends[1]));
    }
}
