//! Keeping a small ball inside each convex part of a body out of all static and kinematic colliders.
//!
//! The ball is so deep inside that it hits nothing while the solver does its job. It is swept like a point, in the
//! obstacle's frame, and needs no contact, so it holds under any load and at any speed.

use super::{Ending, Sweeper, carried, turn_between, within_locks};
use crate::base::BodyId;
use crate::base::tuning::{ALIKE_COSINE, MAX_SLIDES};
use crate::geometry::shape::Shape;
use crate::geometry::sweep::{BallCast, Path, pass_ball};
use crate::math::{Aabb, Dimension, Linear, Pose, Rotation, Spatial};
use crate::model::{Body, Collider, INNER_RADIUS_FRACTION, InnerBall};

/// The distance from a surface, in radii, that a ball is given after a hit, so that it slides without hitting again.
const STANDOFF: f32 = 1.125;
/// A ball that starts within this many radii of a surface was already in contact, and the solver has failed to stop it.
const SUNK: f32 = 2.0;
/// The most chords for one curved path, which bounds the cost of following it.
const MAX_CHORDS: f32 = 64.0;

/// The pose of a body's centre of mass when a fraction of the step has passed.
#[derive(Clone, Copy)]
struct Waypoint<D: Dimension> {
    time: f32,
    pose: Pose<D>,
}

/// A body's motion at constant velocity from one waypoint to the next.
struct Leg<'a, D: Dimension> {
    body: &'a Body<D>,
    from: Waypoint<D>,
    to: Waypoint<D>,
    /// The obstacle that the body has just hit. The body slides on it in a straight line, in the obstacle's frame.
    support: Option<BodyId>,
    /// Whether moving obstacles are tested too.
    includes_moving: bool,
}

impl<D: Dimension> Leg<'_, D> {
    fn path(&self) -> Path<D> {
        let turn = turn_between::<D>(self.from.pose.rotation, self.to.pose.rotation);
        Path { turn, ..Path::straight(self.from.pose, self.to.pose.position - self.from.pose.position) }
    }

    fn time(&self, fraction: f32) -> f32 {
        self.from.time + (self.to.time - self.from.time) * fraction
    }
}

/// An inner ball's first hit. The surface's plane is given where it lies at the end of the step.
#[derive(Clone, Copy)]
struct BallHit<D: Dimension> {
    /// The time of impact, as a fraction of the leg.
    fraction: f32,
    obstacle: BodyId,
    /// The vector from the body's centre of mass to the ball's centre, in the body's frame.
    arm: D::Vector,
    normal: D::Vector,
    /// The least coordinate along the normal at which the ball's centre may end.
    level: f32,
    was_sunk: bool,
}

/// The result of sweeping one leg.
struct Survey<D: Dimension> {
    hit: Option<BallHit<D>>,
    /// A lower bound on the distance from any ball to any obstacle, at the end of the leg.
    clearance: f32,
    /// The greatest distance from the centre of mass to a ball's centre.
    max_extent: f32,
}

impl<D: Dimension> Sweeper<'_, D> {
    /// Corrects `ending` so that the inner balls have a clear path to it from the start of the step.
    pub(super) fn keep_inner_balls_out(&self, body: &Body<D>, ending: &mut Ending<D>) {
        if !self.slide_inner_balls(body, ending, true) {
            // A body that is crushed between a kinematic body and the level stays in the level, and the kinematic body
            // passes through it.
            self.slide_inner_balls(body, ending, false);
        }
    }

    /// Slides the body along the obstacles that its inner balls hit, and returns whether it found a clear path. If not,
    /// the body ends stuck to the last obstacle.
    fn slide_inner_balls(&self, body: &Body<D>, ending: &mut Ending<D>, includes_moving: bool) -> bool {
        let mut from = Waypoint { time: 0.0, pose: ending.clearance.start(body.center) };
        let mut bounce = ending.clearance.bounced_at().map(|time| {
            let back = body.motion * (time - 1.0);
            Waypoint { time, pose: Pose::new(back.linear, body.rotation.turned(back.angular)) }
        });
        let mut support = None;
        let mut slides = 0;
        loop {
            let to = bounce.take();
            let leg = Leg {
                body,
                from,
                to: to.unwrap_or(Waypoint { time: 1.0, pose: ending.pose }),
                support,
                includes_moving,
            };
            let survey = self.survey(&leg);
            let Some(hit) = survey.hit else {
                if to.is_some() {
                    from = leg.to;
                    continue;
                }
                ending.clearance.renew(if includes_moving { survey.clearance } else { 0.0 }, survey.max_extent);
                return true;
            };
            from = Waypoint { time: leg.time(hit.fraction), pose: leg.path().at(hit.fraction) };
            support = Some(hit.obstacle);
            slides += 1;
            if slides > MAX_SLIDES || !self.push_out(body, &hit, ending) {
                let obstacle = &self.model.bodies[hit.obstacle];
                let rest = obstacle.motion * (1.0 - from.time);
                ending.pose = within_locks(body, carried(from.pose, obstacle.center - body.center, rest));
                ending.clearance.forget();
                return false;
            }
        }
    }

    /// Moves the end pose to the free side of a hit. Returns whether the body's locked axes allow that.
    fn push_out(&self, body: &Body<D>, hit: &BallHit<D>, ending: &mut Ending<D>) -> bool {
        let depth = hit.level - ending.pose.transform_point(hit.arm).dot(hit.normal);
        if depth <= 0.0 {
            return true;
        }
        let way = body.design.options.locks.applied_to(Spatial::<D>::new(hit.normal, D::Angular::ZERO)).linear;
        let freedom = way.dot(hit.normal);
        // Sliding along a surface whose normal is nearly a locked axis would fling the body.
        if freedom < 1.0 - ALIKE_COSINE * ALIKE_COSINE {
            return false;
        }
        ending.pose.position += way * (depth / freedom);
        // On a first hit the body keeps its velocity, for restitution. On later hits that velocity would only build up.
        if hit.was_sunk {
            let obstacle = &self.model.bodies[hit.obstacle];
            let surface = obstacle.velocity.at_arm(body.center - obstacle.center + ending.pose.position);
            ending.velocity += way * ((surface - ending.velocity).dot(hit.normal).max(0.0) / freedom);
        }
        true
    }

    fn survey(&self, leg: &Leg<D>) -> Survey<D> {
        let body = leg.body;
        let mut survey = Survey { hit: None, clearance: f32::INFINITY, max_extent: 0.0 };
        for &id in body.colliders() {
            let mover = &self.model.colliders[id];
            if mover.options.sensor || mover.tree.is_none() {
                continue;
            }
            let mut bounds = Aabb::empty();
            for ball in mover.inner_balls() {
                let arm = ball.center - body.design.mass.center;
                let ends = [leg.from, leg.to].map(|end| end.pose.transform_point(arm));
                let bulge = arm.length() * (0.125 * body.motion.angular.length_squared()).min(1.0);
                bounds = bounds.union(&Aabb::around(ends).inflated(ball.radius + bulge));
                survey.max_extent = survey.max_extent.max(arm.length());
            }
            let saw_all = self.for_each_obstacle(id, &bounds.shifted(body.center.rounded()), false, |_, obstacle| {
                if leg.includes_moving || self.model.bodies[obstacle.body].motion == Spatial::ZERO {
                    for ball in mover.inner_balls() {
                        self.follow_ball(leg, ball, [obstacle, mover], &mut survey);
                    }
                }
            });
            if !saw_all {
                survey.clearance = 0.0;
            }
        }
        survey
    }

    /// Sweeps a ball against one obstacle, approximating its path in the obstacle's frame by chords.
    fn follow_ball(&self, leg: &Leg<D>, ball: &InnerBall<D>, colliders: [&Collider<D>; 2], survey: &mut Survey<D>) {
        let [obstacle, mover] = colliders;
        let other = &self.model.bodies[obstacle.body];
        let offset = other.center - leg.body.center;
        // This path gives the obstacle's frame, at times that are measured from the end of the step.
        let frame = obstacle.path(other, offset, other.motion);
        let arm = ball.center - leg.body.design.mass.center;
        let seen = |time: f32, pose: Pose<D>| frame.at(time - 1.0).inverse_transform_point(pose.transform_point(arm));

        // A chord's error is an eighth of the path's second derivative, and is kept within the ball's radius.
        let own_turn = leg.body.motion.angular.length();
        let turn = other.motion.angular.length();
        let mut curvature = own_turn * own_turn * arm.length();
        if turn > 0.0 && leg.support != Some(obstacle.body) {
            let shift = (leg.to.pose.position - leg.from.pose.position - other.motion.linear).length();
            curvature += turn * (turn * (offset.length() + arm.length()) + 2.0 * (shift + own_turn * arm.length()));
        }
        let chords = ((0.125 * curvature / ball.radius).sqrt().min(MAX_CHORDS - 1.0)) as u32 + 1;

        let mut from = seen(leg.from.time, leg.from.pose);
        for chord in 1..=chords {
            let fraction = chord as f32 / chords as f32;
            let to = seen(leg.time(fraction), if chord == chords { leg.to.pose } else { leg.path().at(fraction) });
            let is_solid = |normal| self.is_solid(obstacle, mover, frame.start.rotation.rotate(normal));
            match pass_shape(&obstacle.options.shape, from, to, ball.radius, is_solid) {
                BallCast::Buried => return survey.clearance = 0.0,
                BallCast::Clear(distance) if chord == chords => survey.clearance = survey.clearance.min(distance),
                BallCast::Clear(_) => {}
                BallCast::Hit { time, normal, surface, start_distance } => {
                    let fraction = fraction - (1.0 - time) / chords as f32;
                    if survey.hit.is_none_or(|first| fraction < first.fraction) {
                        let normal = frame.start.rotation.rotate(normal);
                        survey.hit = Some(BallHit {
                            fraction,
                            obstacle: obstacle.body,
                            arm,
                            normal,
                            level: frame.start.transform_point(surface).dot(normal) + STANDOFF * ball.radius,
                            was_sunk: start_distance < SUNK * ball.radius,
                        });
                    }
                    return;
                }
            }
            from = to;
        }
    }
}

/// Casts a ball against all the parts of a shape, in the shape's frame.
fn pass_shape<D: Dimension>(
    shape: &Shape<D>,
    from: D::Vector,
    to: D::Vector,
    radius: f32,
    is_solid: impl Fn(D::Vector) -> bool,
) -> BallCast<D> {
    // Parts beyond this range are skipped. A body at rest is one thickness from its support.
    let range = radius / INNER_RADIUS_FRACTION;
    let mut nearby: Option<BallCast<D>> = None;
    shape.for_each_part(&Aabb::around([from, to]).inflated(range), |part| {
        let passage = match pass_ball(part.convex, &part.pose.unwrap_or_default(), [from, to], radius) {
            BallCast::Hit { normal, .. } if !is_solid(normal) => BallCast::Clear(0.0),
            other => other,
        };
        nearby = Some(nearby.map_or(passage, |others| others.and(passage)));
    });
    match nearby {
        Some(passage) if shape.as_convex().is_some() => passage,
        Some(passage) => passage.and(BallCast::Clear(range - radius)),
        None => BallCast::Clear(shape.clearance(to).max(range) - radius),
    }
}
