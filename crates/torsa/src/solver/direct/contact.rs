//! A manifold in the direct solver: a row for each point, and then rows against slipping, twisting and rolling.
//!
//! As in the iterative solver the rows are frozen for a step, and gaps follow from their speeds.

use std::ops::Range;

use super::body::{DirectBody, speed_of};
use super::row::{Bound, Row, Stage};
use super::{Problem, Tolerances};
use crate::base::PairId;
use crate::base::tuning::{FRICTION_PATCH_DEPTH, SLIP_SPEED};
use crate::contacts::Manifold;
use crate::math::{Dimension, Few, Linear, Spatial, invert_or_zero};
use crate::model::Coefficients;
use crate::solver::context::Context;
use crate::solver::coordinates::single_vector;

#[derive(Clone, Copy, Default)]
struct Point {
    gap: f32,
    /// Whether it is on its way to a bounce, and so must keep its speed when it arrives.
    is_incoming: bool,
}

/// Rows whose impulses together are bounded by the normal ones times a coefficient.
#[derive(Clone, Copy)]
struct Resistance {
    rows: u8,
    coefficient: f32,
}

/// What a contact does in a bounce.
#[derive(Clone, Copy, PartialEq)]
pub enum Share {
    /// Its approach is reversed.
    Struck,
    /// It passes the blow on.
    Bearing,
    /// It waits for its own turn, which is what sends a blow along a row of balls.
    Waiting,
}

pub struct DirectContact<D: Dimension> {
    id: (PairId, u32),
    bodies: [u32; 2],
    normals: Range<usize>,
    points: D::Points<Point>,
    /// Against slipping, twisting and rolling.
    resistances: [Resistance; 3],
    /// From B's centre of mass to where friction acts.
    middle: D::Vector,
    surface_speeds: [f32; 2],
    tolerance: f32,
    pub restitution: f32,
    is_bumper: bool,
    least_bounce_speed: f32,
    approach_speed: f32,
    has_bounced: bool,
    pub share: Share,
}

impl<D: Dimension> DirectContact<D> {
    /// Adds its rows.
    pub fn new(
        id: (PairId, u32),
        ends: [u32; 2],
        island: &Problem<D>,
        bodies: &mut [DirectBody<D>],
        rows: &mut Vec<Row<D>>,
    ) -> Self {
        let pair = island.pair(id.0);
        let manifold = &pair.manifolds[id.1 as usize];
        let coefficients = pair.coefficients_of(manifold);
        let (middle, radius) = friction_patch(manifold, pair.tolerance);
        let mut contact = Self {
            id,
            bodies: ends,
            normals: rows.len()..rows.len() + manifold.points().len(),
            points: Few::all(Point::default()),
            resistances: resistances::<D>(coefficients, pair.thickness, radius),
            middle,
            surface_speeds: tangents::<D>(manifold.normal).map(|tangent| tangent.dot(pair.surface_velocity)),
            tolerance: pair.tolerance,
            restitution: coefficients.restitution,
            is_bumper: coefficients.restitution > 1.0,
            least_bounce_speed: island.context.least_bounce_speed(single_vector::<D>(manifold.normal)).0,
            approach_speed: 0.0,
            has_bounced: false,
            share: Share::Waiting,
        };
        let Tolerances { speed, spin, .. } = island.tolerances;
        for (point, own) in manifold.points().iter().zip(contact.points.as_mut()) {
            own.gap = point.gap;
            rows.push(Row::new(ends, speed, point.force));
        }
        let [slip, twist, roll] = contact.resistances.map(|resistance| usize::from(resistance.rows));
        rows.extend((0..slip + twist + roll).map(|row| Row::new(ends, if row < slip { speed } else { spin }, 0.0)));
        contact.place(manifold, manifold.offset, rows);

        let mut slip_speed = D::Vector::ZERO;
        for (index, row) in rows[contact.normals.end..].iter_mut().enumerate() {
            if index < slip {
                row.force = row.jacobian[1].linear.dot(manifold.friction.linear);
                slip_speed += row.jacobian[1].linear * (speed_of(row, bodies) + contact.surface_speeds[index]);
            } else {
                row.force = row.jacobian[1].angular.dot(manifold.friction.angular);
            }
        }
        let sticks = slip_speed.length() < SLIP_SPEED * island.settings.length_unit;
        let friction = if sticks { coefficients.static_friction } else { coefficients.sliding_friction };
        contact.resistances[..2].iter_mut().for_each(|resistance| resistance.coefficient *= friction);
        contact.approach_speed = contact.approaches(rows, bodies).map(|(_, speed)| speed).fold(0.0, f32::max);
        if manifold.points().iter().any(|point| point.force > 0.0) {
            ends.into_iter().for_each(|end| bodies[end as usize].is_held = true);
        }
        contact
    }

    /// `offset` runs from A's centre of mass to B's.
    fn place(&self, manifold: &Manifold<D>, offset: D::Vector, rows: &mut [Row<D>]) {
        let mut rows = rows[self.normals.start..].iter_mut();
        for (point, row) in manifold.points().iter().zip(&mut rows) {
            row.push_along(manifold.normal, [point.arm + offset, point.arm]);
        }
        let [slip, twist, roll] = self.resistances.map(|resistance| usize::from(resistance.rows));
        let tangents = tangents::<D>(manifold.normal);
        for (&tangent, row) in tangents[..slip].iter().zip(&mut rows) {
            row.push_along(tangent, [self.middle + offset, self.middle]);
        }
        let about = |vector: D::Vector| D::Angular::from_fn(|i| vector.at(i));
        let rolling_axes = tangents.map(|tangent| D::cross(manifold.normal, tangent));
        let axes = std::iter::repeat_n(about(manifold.normal), twist).chain(rolling_axes.into_iter().take(roll));
        axes.zip(rows).for_each(|(axis, row)| row.turn_about(axis));
    }

    /// Makes it the next to bounce. Both bodies then feel it at the very same point, and so keep their angular momentum.
    pub fn begin_impact(&mut self, speed: f32, island: &Problem<D>, bodies: &[DirectBody<D>], rows: &mut [Row<D>]) {
        self.share = Share::Struck;
        if !std::mem::replace(&mut self.has_bounced, true) {
            self.approach_speed = speed;
        }
        let pair = island.pair(self.id.0);
        let [a, b] = [0, 1]
            .map(|side| island.body(pair.bodies[side]).center + bodies[self.bodies[side] as usize].now.motion.linear);
        self.place(&pair.manifolds[self.id.1 as usize], b - a, rows);
    }

    /// The gap of each point, and its speed of approach.
    fn approaches<'a>(
        &'a self,
        rows: &'a [Row<D>],
        bodies: &'a [DirectBody<D>],
    ) -> impl Iterator<Item = (f32, f32)> + 'a {
        let points = self.points.as_ref().iter().zip(&rows[self.normals.clone()]);
        points.map(|(point, row)| (point.gap, -speed_of(row, bodies)))
    }

    /// Its speed of approach, if it is due to bounce now.
    pub fn impact_speed(&self, rows: &[Row<D>], bodies: &[DirectBody<D>]) -> Option<f32> {
        if self.restitution == 0.0 || self.least_gap() > self.tolerance {
            return None;
        }
        let touching = self.approaches(rows, bodies).filter(|&(gap, _)| gap <= self.tolerance);
        touching.map(|(_, speed)| speed).reduce(f32::max).filter(|&speed| speed > self.least_bounce_speed)
    }

    /// Notes which points are on their way to a bounce, and returns how long the first will take.
    pub fn predict_impact(&mut self, rows: &[Row<D>], bodies: &[DirectBody<D>], longest: f32) -> f32 {
        let mut first = longest;
        for (point, row) in self.points.as_mut().iter_mut().zip(&rows[self.normals.clone()]) {
            point.is_incoming = false;
            if self.restitution == 0.0 {
                continue;
            }
            let falling = |side: usize| {
                let body = &bodies[row.bodies[side] as usize];
                if body.is_held { 0.0 } else { -row.jacobian[side].linear.dot(body.steady_acceleration) }
            };
            let approach = -speed_of(row, bodies);
            let gap = point.gap.max(0.0);
            let arrival = (approach * approach + 2.0 * (falling(0) + falling(1)) * gap).sqrt();
            point.is_incoming = approach > 0.0 && arrival > self.least_bounce_speed;
            if point.is_incoming {
                first = first.min(2.0 * gap / (approach + arrival));
            }
        }
        first
    }

    pub fn approach_speed(&self) -> f32 {
        self.approach_speed
    }

    /// Whether any point's impulse is over `limit`.
    pub fn pushes_harder_than(&self, limit: f64, rows: &[Row<D>]) -> bool {
        rows[self.normals.clone()].iter().any(|row| row.impulse > limit)
    }

    /// Whether it is a conveyor or a bumper.
    pub fn does_work(&self) -> bool {
        self.surface_speeds != [0.0; 2] || self.is_bumper
    }

    /// Whether it overlaps by more than this many touch distances.
    pub fn is_deeper_than(&self, depth: f32) -> bool {
        self.least_gap() < -depth * self.tolerance
    }

    fn least_gap(&self) -> f32 {
        self.points.as_ref()[..self.normals.len()].iter().fold(f32::MAX, |least, point| least.min(point.gap))
    }

    pub fn ask(&self, stage: Stage, rows: &mut [Row<D>], bodies: &[DirectBody<D>]) {
        for (point, row) in self.points.as_ref().iter().zip(&mut rows[self.normals.clone()]) {
            let is_open = point.gap > self.tolerance;
            match stage {
                Stage::Move(time) => row.ask(point.gap.max(0.0) / time, Bound::PUSHES),
                // A point that is still clear keeps its true speed for the moment that it arrives.
                Stage::Settle(_) if is_open || point.is_incoming => row.ask(0.0, Bound::IDLE),
                Stage::Settle(_) if row.applied > 0.0 => row.ask(0.0, Bound::PUSHES),
                Stage::Settle(time) => row.ask(point.gap.max(0.0) / time, Bound::PUSHES),
                Stage::Impact if is_open => row.ask(0.0, Bound::IDLE),
                Stage::Impact => match self.share {
                    Share::Struck => row.ask(0.0, Bound::PUSHES),
                    Share::Bearing => row.ask((-speed_of(row, bodies)).max(0.0), Bound::PUSHES),
                    Share::Waiting => row.ask(0.0, Bound::IDLE),
                },
                Stage::Recover => row.ask(point.gap, Bound::PUSHES),
            }
        }
        match stage {
            Stage::Move(_) | Stage::Settle(_) => self.resist(true, self.surface_speeds, rows),
            // Without friction, a light box under a heavy one would be squeezed out sideways by the least tilt.
            Stage::Recover => self.resist(true, [0.0; 2], rows),
            Stage::Impact => self.resist(false, [0.0; 2], rows),
        }
    }

    fn resist(&self, is_on: bool, surface_speeds: [f32; 2], rows: &mut [Row<D>]) {
        let normals = self.normals.start as u32..self.normals.end as u32;
        let mut rows = rows[self.normals.end..].iter_mut();
        let biases = [surface_speeds, [0.0; 2], [0.0; 2]];
        for (&Resistance { rows: count, coefficient }, biases) in self.resistances.iter().zip(biases) {
            for (axis, row) in (0..usize::from(count)).zip(&mut rows) {
                let bound = match axis {
                    _ if !is_on => Bound::IDLE,
                    0 => Bound::Friction { rows: count, coefficient: coefficient.into(), normals: normals.clone() },
                    _ => Bound::Shared,
                };
                row.ask(biases[axis], bound);
            }
        }
    }

    /// After the normal impulses of a bounce, lets friction act and keeps them. Returns whether there is any.
    pub fn ask_for_friction(&self, rows: &mut [Row<D>]) -> bool {
        let mut is_loaded = false;
        for row in rows[self.normals.clone()].iter_mut().filter(|row| row.bound != Bound::IDLE) {
            row.bound = Bound::Between(row.impulse, f64::INFINITY);
            is_loaded |= row.impulse > 0.0;
        }
        self.resist(is_loaded, self.surface_speeds, rows);
        is_loaded && self.resistances.iter().any(|resistance| resistance.rows > 0)
    }

    /// Counts a move of the bodies at their velocities.
    pub fn advance(&mut self, time: f32, rows: &[Row<D>], bodies: &[DirectBody<D>]) {
        for (point, row) in self.points.as_mut().iter_mut().zip(&rows[self.normals.clone()]) {
            point.gap += time * speed_of(row, bodies);
        }
    }

    pub fn write_back(&self, context: &mut Context<D>, rows: &[Row<D>]) {
        let pair = context.pairs.get_mut(self.id.0);
        let manifold = &mut pair.manifolds[self.id.1 as usize];
        let normals = &rows[self.normals.clone()];
        for ((point, own), row) in manifold.points_mut().iter_mut().zip(self.points.as_ref()).zip(normals) {
            point.gap = own.gap;
            point.force = row.force;
        }
        let [slip, twist, roll] = self.resistances.map(|resistance| usize::from(resistance.rows));
        manifold.friction = Spatial::ZERO;
        for (index, row) in rows[self.normals.end..][..slip + twist + roll].iter().enumerate() {
            if index < slip {
                manifold.friction.linear += row.jacobian[1].linear * row.force;
            } else {
                manifold.friction.angular += row.jacobian[1].angular * row.force;
            }
        }
        manifold.impulse = normals.iter().map(|row| row.total_impulse).sum();
        manifold.approach_speed = self.approach_speed;
        manifold.has_bounced = self.has_bounced;
        if manifold.update_touch(self.least_gap(), self.tolerance) {
            context.solved().touch_changes.push(self.id.0);
        }
    }
}

/// The plane has only the first.
fn tangents<D: Dimension>(normal: D::Vector) -> [D::Vector; 2] {
    let first = D::perpendicular(normal);
    [first, D::swing(D::Angular::from_fn(|i| normal.at(i)), first)]
}

/// The middle of the points that bear, and their mean distance from it.
fn friction_patch<D: Dimension>(manifold: &Manifold<D>, tolerance: f32) -> (D::Vector, f32) {
    if let [only] = manifold.points() {
        return (only.arm, 0.0);
    }
    let ceiling = manifold.least_gap().max(0.0) + FRICTION_PATCH_DEPTH * tolerance;
    let weighted = || manifold.points().iter().map(|point| (point.arm, (ceiling - point.gap.max(0.0)).max(0.0)));
    let scale = invert_or_zero(weighted().map(|(_, weight)| weight).sum());
    let middle = weighted().fold(D::Vector::ZERO, |sum, (arm, weight)| sum + arm * (weight * scale));
    (middle, weighted().map(|(arm, weight)| (arm - middle).length() * weight * scale).sum())
}

/// The first two are yet to be multiplied by the coefficient of friction.
fn resistances<D: Dimension>(coefficients: &Coefficients, thickness: f32, patch_radius: f32) -> [Resistance; 3] {
    let has_friction = coefficients.static_friction.max(coefficients.sliding_friction) > 0.0;
    let resistance = |rows: usize, coefficient: f32| Resistance {
        rows: if coefficient > 0.0 { rows as u8 } else { 0 },
        coefficient,
    };
    [
        resistance(D::AXES - 1, f32::from(has_friction)),
        resistance(D::AXES - 2, f32::from(has_friction) * patch_radius),
        resistance(D::AXES - 1, coefficients.rolling_resistance * thickness),
    ]
}
