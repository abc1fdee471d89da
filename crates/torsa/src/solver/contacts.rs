//! Contact manifolds, one in each lane.
//!
//! Each point has a row along the normal that may only push. A point with a gap may approach at gap / h, and one that
//! overlaps is pushed out softly. Friction acts once, at the middle of the points, with a torque against twisting.

use super::group::{Context, Timing};
use super::jacobian::{Ends, Levers, Mobilities, Tables};
use super::pace;
use super::plan::Edge;
use crate::math::{Dimension, Spatial};
use crate::roster::PairId;
use crate::tuning::{CONTACT_FREQUENCY_SHARE, SUBSTEPS};
use crate::wide::{Angular, Columns, Lanes, Motion, Vector, WideSpace};

pub(super) type ContactEdge = Edge<(PairId, u32)>;

#[derive(Clone, Copy)]
struct PointRow<D: Dimension, L: Lanes> {
    levers: Levers<D, L>,
    /// Zero in a lane that has no such point.
    mass: L,
    impulse: L,
    first_gap: L,
    gap: L,
    /// From the middle of the points.
    radius: L,
}

#[derive(Clone, Copy)]
struct Friction<D: Dimension, L: Lanes> {
    coefficient: L,
    tangents: [Vector<D, L>; 2],
    levers: [Levers<D, L>; 2],
    surface_speeds: [L; 2],
    /// The inverse of the coupling of the two tangent rows, as xx, yy and xy, and a mass no greater than its least.
    mass: [L; 3],
    least_mass: L,
    impulses: [L; 2],
    twist_mass: L,
    twist_impulse: L,
    /// m. The torque against rolling, over the normal force.
    rolling_lever: L,
    rolling_impulse: Angular<D, L>,
}

#[derive(Clone, Copy)]
#[repr(C)] // In the order that the sweeps read it.
pub(super) struct ContactBatch<D: Dimension, L: Lanes> {
    ends: Ends<L>,
    /// The most points in any lane.
    count: usize,
    rolls: bool,
    /// Whether A is immovable. A colour holds only such contacts or only others.
    is_anchored: bool,
    normal: Vector<D, L>,
    /// The speed along the normal that a unit impulse gives, without turning.
    linear_yield: L,
    mobilities: Mobilities<D, L>,
    points: D::Points<PointRow<D, L>>,
    friction: Friction<D, L>,
    tolerance: L,
    total_impulse: L,
    approach_speed: L,
}

/// What is read lane by lane, and needed only while preparing.
struct Staged<D: Dimension, L: Lanes> {
    offset: Vector<D, L>,
    arms: D::Points<Vector<D, L>>,
    friction: Motion<D, L>,
    surface_velocity: Vector<D, L>,
    static_friction: L,
}

impl<D: Dimension, L: Lanes> ContactBatch<D, L> {
    const TANGENTS: usize = D::AXES - 1;
    /// The gap of a point that a lane lacks.
    const ABSENT: f32 = 1e18;

    pub fn zeroed(zero: L) -> Self {
        let (vector, levers) = (Columns::repeat(zero), Levers::zeroed(zero));
        Self {
            ends: Ends(Default::default()),
            count: 0,
            rolls: false,
            is_anchored: false,
            normal: vector,
            linear_yield: zero,
            mobilities: Mobilities::zeroed(zero),
            points: D::points(PointRow { levers, mass: zero, impulse: zero, first_gap: zero, gap: zero, radius: zero }),
            friction: Friction {
                coefficient: zero,
                tangents: [vector; 2],
                levers: [levers; 2],
                surface_speeds: [zero; 2],
                mass: [zero; 3],
                least_mass: zero,
                impulses: [zero; 2],
                twist_mass: zero,
                twist_impulse: zero,
                rolling_lever: zero,
                rolling_impulse: Columns::repeat(zero),
            },
            tolerance: zero,
            total_impulse: zero,
            approach_speed: zero,
        }
    }

    #[inline(always)]
    fn stage(&mut self, zero: L, edges: &[ContactEdge], context: &Context<D>) -> Staged<D, L> {
        let vector = Vector::<D, L>::repeat(zero);
        let mut staged: Staged<D, L> = Staged {
            offset: vector,
            arms: D::points(vector),
            friction: Motion::zeroed(zero),
            surface_velocity: vector,
            static_friction: zero,
        };
        (self.count, self.rolls, self.normal, self.tolerance) = (0, false, vector, zero);
        (self.friction.coefficient, self.friction.rolling_lever) = (zero, zero);
        for point in self.points.as_mut() {
            (point.first_gap, point.impulse) = (zero.filled(Self::ABSENT), zero);
        }
        for (lane, edge) in edges.iter().enumerate().take(L::COUNT) {
            let pair = context.access.pairs.get(edge.constraint.0);
            let manifold = &pair.manifolds[edge.constraint.1 as usize];
            self.normal.set_lane(lane, manifold.normal);
            self.tolerance[lane] = pair.tolerance;
            self.friction.coefficient[lane] = pair.coefficients.sliding_friction;
            staged.static_friction[lane] = pair.coefficients.static_friction;
            staged.offset.set_lane(lane, manifold.offset);
            staged.surface_velocity.set_lane(lane, pair.surface_velocity);
            staged.friction.linear.set_lane(lane, manifold.friction.linear);
            staged.friction.angular.set_lane(lane, manifold.friction.angular);
            if pair.coefficients.rolling_resistance > 0.0 {
                (self.rolls, self.friction.rolling_lever[lane]) =
                    (true, pair.coefficients.rolling_resistance * pair.thickness);
            }
            self.count = self.count.max(manifold.points().len());
            for ((point, row), arm) in manifold.points().iter().zip(self.points.as_mut()).zip(staged.arms.as_mut()) {
                (row.first_gap[lane], row.impulse[lane]) = (point.gap, point.force);
                arm.set_lane(lane, point.arm);
            }
        }
        staged
    }

    #[inline(always)]
    pub fn prepare(
        &mut self,
        zero: L,
        edges: &[ContactEdge],
        context: &Context<D>,
        tables: &Tables<D>,
        timing: &Timing,
    ) {
        self.ends = Ends::new(edges.iter().map(|edge| edge.rows));
        self.is_anchored =
            edges.first().is_some_and(|edge| edge.rows.iter().any(|&row| row == 0 || row > timing.last_body_row));
        let staged = self.stage(zero, edges, context);
        self.mobilities = Mobilities::gather(zero, tables, &self.ends);
        self.linear_yield = self.mobilities.linear_coupling(self.normal, self.normal);
        let velocities = self.ends.gather::<D>(zero, &tables.velocities);
        let linear_speed = self.normal.dot(velocities[1].linear - velocities[0].linear);

        let (absent, mut least_gap) = (zero.filled(Self::ABSENT), zero.filled(Self::ABSENT));
        (self.total_impulse, self.approach_speed) = (zero, zero);
        for (point, &arm) in self.points.as_mut().iter_mut().zip(staged.arms.as_ref()).take(self.count) {
            point.levers = Levers::along(self.normal, [arm + staged.offset, arm], &self.mobilities);
            let mass = (self.linear_yield + point.levers.coupling(&point.levers)).inverse_or_zero();
            point.mass = point.first_gap.if_below(absent, mass, zero);
            (point.gap, point.impulse) = (point.first_gap, point.impulse * timing.h);
            let approach = point.first_gap.if_below(absent, -linear_speed - point.levers.speed(&velocities), zero);
            (self.approach_speed, least_gap) = (self.approach_speed.at_least(approach), least_gap.at_most(point.gap));
        }
        // Points that are well clear of the surface have no say in where friction acts.
        let (mut middle, mut weights) = (Vector::<D, L>::repeat(zero), zero);
        for (point, &arm) in self.points.as_ref().iter().zip(staged.arms.as_ref()).take(self.count) {
            let weight = (self.tolerance * 4.0 - (point.gap.at_least(zero) - least_gap.at_least(zero))).at_least(zero);
            (middle, weights) = (middle + arm * weight, weights + weight);
        }
        middle = middle * weights.inverse_or_zero();
        if D::AXES == 3 {
            for (point, &arm) in self.points.as_mut().iter_mut().zip(staged.arms.as_ref()).take(self.count) {
                point.radius = (arm - middle).dot(arm - middle).square_root();
            }
        }
        self.prepare_friction(&staged, [middle + staged.offset, middle], &velocities, timing);
    }

    #[inline(always)]
    fn prepare_friction(
        &mut self,
        staged: &Staged<D, L>,
        arms: [Vector<D, L>; 2],
        velocities: &[Motion<D, L>; 2],
        timing: &Timing,
    ) {
        let Self { friction, mobilities, normal, .. } = self;
        let zero = normal[0].filled(0.0);
        friction.tangents = D::Wide::<L>::tangents(*normal);
        let (mut slip, mut yields) = (zero, [zero; 2]);
        for i in 0..Self::TANGENTS {
            let tangent = friction.tangents[i];
            friction.levers[i] = Levers::along(tangent, arms, mobilities);
            friction.surface_speeds[i] = tangent.dot(staged.surface_velocity);
            friction.impulses[i] = tangent.dot(staged.friction.linear) * timing.h;
            yields[i] = mobilities.linear_coupling(tangent, tangent) + friction.levers[i].coupling(&friction.levers[i]);
            let speed = friction.slip(i, velocities);
            slip += speed * speed;
        }
        friction.coefficient = slip.if_below(
            zero.filled(timing.slip_speed * timing.slip_speed),
            staged.static_friction,
            friction.coefficient,
        );
        let mut torque = staged.friction.angular * zero.filled(timing.h);
        if D::AXES == 3 {
            let axis = D::Wide::<L>::axial(*normal);
            friction.twist_mass =
                axis.dot(D::Wide::<L>::apply(mobilities.angular[0] + mobilities.angular[1], axis)).inverse_or_zero();
            friction.twist_impulse = axis.dot(torque);
            torque -= axis * friction.twist_impulse;
        }
        friction.rolling_impulse = torque * zero.if_below(friction.rolling_lever, zero.filled(1.0), zero);
        if D::AXES == 2 {
            friction.mass[0] = yields[0].inverse_or_zero();
            return;
        }
        let [xx, yy] = yields;
        let xy = mobilities.linear_coupling(friction.tangents[0], friction.tangents[1])
            + friction.levers[0].coupling(&friction.levers[1]);
        friction.least_mass = (xx.at_least(yy) + xy.at_least(-xy)).inverse_or_zero();
        // Locked axes can leave the block without an inverse.
        let (determinant, floor) = (xx * yy - xy * xy, (xx + yy) * (xx + yy) * 1e-5);
        let inverse = determinant.inverse_or_zero();
        friction.mass = [
            floor.if_below(determinant, yy * inverse, friction.least_mass),
            floor.if_below(determinant, xx * inverse, friction.least_mass),
            floor.if_below(determinant, -xy * inverse, zero),
        ];
    }

    #[inline(always)]
    pub fn warm_start(&mut self, zero: L, tables: &Tables<D>) {
        let (mut velocities, mut total) = (self.ends.gather::<D>(zero, &tables.velocities), zero);
        for point in self.points.as_ref().iter().take(self.count) {
            point.levers.push(point.impulse, &mut velocities);
            total += point.impulse;
        }
        self.mobilities.push(self.normal * total, &mut velocities);
        self.friction.push(self.friction.impulses, &self.mobilities, &mut velocities);
        if D::AXES == 3 || self.rolls {
            self.mobilities.twist(self.torque(), &mut velocities);
        }
        self.ends.scatter(velocities, &tables.velocities);
    }

    /// The sweep before the bodies move, which pushes overlap out.
    #[inline(always)]
    pub fn push_apart(&mut self, zero: L, tables: &Tables<D>, timing: &Timing) {
        let mut velocities = self.ends.gather::<D>(zero, &tables.velocities);
        let soft = timing.contact[usize::from(self.is_anchored)];
        let (mut linear_speed, mut total) = (self.normal.dot(velocities[1].linear - velocities[0].linear), zero);
        for point in self.points.as_mut().iter_mut().take(self.count) {
            let push = (point.gap * soft.bias).at_least(zero.filled(-timing.max_push_speed * soft.gain));
            let bias = zero.if_below(point.gap, point.gap * timing.inverse_h, push);
            let gain = zero.if_below(point.gap, point.mass, point.mass * soft.gain);
            let kept = zero.if_below(point.gap, point.impulse, point.impulse * (1.0 - soft.leak)) - point.mass * bias;
            let change = point.settle(kept - gain * (linear_speed + point.levers.speed(&velocities)), &mut velocities);
            (linear_speed, total) = (linear_speed + self.linear_yield * change, total + change);
        }
        self.mobilities.push(self.normal * total, &mut velocities);
        self.ends.scatter(velocities, &tables.velocities);
    }

    /// The sweep after the bodies have moved, which takes back the speed of pushing apart and applies friction.
    /// After the last substep a point that is still clear is left to the next step, which then knows its true speed.
    #[inline(always)]
    pub fn relax(&mut self, zero: L, tables: &Tables<D>, timing: &Timing, is_last: bool) {
        let motions = self.ends.gather::<D>(zero, &tables.motions);
        let mut velocities = self.ends.gather::<D>(zero, &tables.velocities);
        let opening = self.normal.dot(motions[1].linear - motions[0].linear);
        let mut linear_speed = self.normal.dot(velocities[1].linear - velocities[0].linear);
        let (mut total, mut load, mut twist_load) = (zero, zero, zero);
        let release = if is_last { self.tolerance } else { zero.filled(f32::MAX) };
        for point in self.points.as_mut().iter_mut().take(self.count) {
            point.gap = point.first_gap + opening + point.levers.speed(&motions);
            let bias =
                release.if_below(point.gap, zero.filled(Self::ABSENT), point.gap.at_least(zero) * timing.inverse_h);
            let kept = point.impulse - point.mass * bias;
            let change =
                point.settle(kept - point.mass * (linear_speed + point.levers.speed(&velocities)), &mut velocities);
            (linear_speed, total, load) =
                (linear_speed + self.linear_yield * change, total + change, load + point.impulse);
            if D::AXES == 3 {
                twist_load += point.impulse * point.radius;
            }
        }
        self.total_impulse += load;
        self.mobilities.push(self.normal * total, &mut velocities);
        if D::AXES == 3 {
            self.resist_twist(twist_load * self.friction.coefficient, &mut velocities);
        }
        if self.rolls {
            self.resist_rolling(load * self.friction.rolling_lever, &mut velocities);
        }
        self.friction.resist_slip(load * self.friction.coefficient, &self.mobilities, &mut velocities);
        self.ends.scatter(velocities, &tables.velocities);
    }

    #[inline(always)]
    fn resist_twist(&mut self, limit: L, velocities: &mut [Motion<D, L>; 2]) {
        let (axis, before) = (D::Wide::<L>::axial(self.normal), self.friction.twist_impulse);
        let spin = axis.dot(velocities[1].angular - velocities[0].angular);
        self.friction.twist_impulse = (before - self.friction.twist_mass * spin).within(limit);
        self.mobilities.twist(axis * (self.friction.twist_impulse - before), velocities);
    }

    #[inline(always)]
    fn resist_rolling(&mut self, limit: L, velocities: &mut [Motion<D, L>; 2]) {
        let mut spin = velocities[1].angular - velocities[0].angular;
        if D::AXES == 3 {
            let axis = D::Wide::<L>::axial(self.normal);
            spin -= axis * axis.dot(spin);
        }
        let yielding = spin.dot(D::Wide::<L>::apply(self.mobilities.angular[0] + self.mobilities.angular[1], spin));
        let before = self.friction.rolling_impulse;
        self.friction.rolling_impulse = (before - spin * (spin.dot(spin) * yielding.inverse_or_zero())).capped(limit);
        self.mobilities.twist(self.friction.rolling_impulse - before, velocities);
    }

    #[inline(always)]
    fn torque(&self) -> Angular<D, L> {
        let rolling = self.friction.rolling_impulse;
        if D::AXES == 3 { rolling + D::Wide::<L>::axial(self.normal) * self.friction.twist_impulse } else { rolling }
    }

    #[inline(always)]
    pub fn write_back(&self, zero: L, edges: &[ContactEdge], context: &Context<D>, timing: &Timing) {
        let rate = zero.filled(timing.inverse_h);
        let (force, torque) = (self.friction.linear(self.friction.impulses) * rate, self.torque() * rate);
        for (lane, edge) in edges.iter().enumerate().take(L::COUNT) {
            let (id, place) = edge.constraint;
            let pair = context.access.pairs.get_mut(id);
            let manifold = &mut pair.manifolds[place as usize];
            let (mut least_gap, mut load) = (f32::MAX, 0.0);
            for (point, row) in manifold.points_mut().iter_mut().zip(self.points.as_ref()) {
                (point.gap, point.force) = (row.gap[lane] + 0.0, row.impulse[lane] * timing.inverse_h + 0.0);
                (least_gap, load) = (if point.gap < least_gap { point.gap } else { least_gap }, load + point.force);
            }
            manifold.friction = Spatial::new(force.lane(lane), torque.lane(lane)) + Spatial::ZERO;
            if manifold.bounces == 0 {
                (manifold.impulse, manifold.approach_speed) = (0.0, self.approach_speed[lane] + 0.0);
            }
            manifold.impulse += self.total_impulse[lane];
            if !(load + manifold.friction.dot(&manifold.friction)).is_finite() {
                manifold.forget_forces();
            }
            let is_touching =
                manifold.impulse > 0.0 || least_gap <= pair.tolerance * if manifold.is_touching { 4.0 } else { 1.0 };
            if std::mem::replace(&mut manifold.is_touching, is_touching) != is_touching {
                context.tally().news.push(id);
            }
            if timing.adapts {
                // A blow is over before more substeps could help, so no more than the island's weight counts.
                let island = &context.plan.islands[edge.island as usize];
                let weight = island.mass * timing.gravity;
                let acceleration = load.min(weight) * self.linear_yield[lane];
                let share = CONTACT_FREQUENCY_SHARE * if self.is_anchored { 2.0 } else { 1.0 };
                let sag =
                    pace::allowed_sag(pair, (acceleration / timing.gravity * 0.5).min(island.bodies.len() as f32));
                let needed = pace::needed(acceleration, sag, share, context.dt);
                if needed > SUBSTEPS as f32 {
                    context.hurry(pair.bodies, needed);
                }
            }
        }
    }
}

impl<D: Dimension, L: Lanes> PointRow<D, L> {
    /// Takes `wanted` as its impulse, unless that pulls, and applies the angular part of the change.
    #[inline(always)]
    fn settle(&mut self, wanted: L, velocities: &mut [Motion<D, L>; 2]) -> L {
        let impulse = wanted.at_least(wanted.filled(0.0));
        let change = impulse - std::mem::replace(&mut self.impulse, impulse);
        self.levers.push(change, velocities);
        change
    }
}

impl<D: Dimension, L: Lanes> Friction<D, L> {
    #[inline(always)]
    fn slip(&self, i: usize, velocities: &[Motion<D, L>; 2]) -> L {
        self.tangents[i].dot(velocities[1].linear - velocities[0].linear)
            + self.levers[i].speed(velocities)
            + self.surface_speeds[i]
    }

    #[inline(always)]
    fn linear(&self, [x, y]: [L; 2]) -> Vector<D, L> {
        if D::AXES == 2 { self.tangents[0] * x } else { self.tangents[0] * x + self.tangents[1] * y }
    }

    #[inline(always)]
    fn push(&self, impulses: [L; 2], mobilities: &Mobilities<D, L>, velocities: &mut [Motion<D, L>; 2]) {
        mobilities.push(self.linear(impulses), velocities);
        for i in 0..D::AXES - 1 {
            self.levers[i].push(impulses[i], velocities);
        }
    }

    /// Stops the slip if `limit` allows. If not, steps straight against it, so that friction favours no axis.
    #[inline(always)]
    fn resist_slip(&mut self, limit: L, mobilities: &Mobilities<D, L>, velocities: &mut [Motion<D, L>; 2]) {
        let ([x, y], [xx, yy, xy]) = (self.impulses, self.mass);
        if D::AXES == 2 {
            self.impulses[0] = (x - xx * self.slip(0, velocities)).within(limit);
        } else {
            let (u, v) = (self.slip(0, velocities), self.slip(1, velocities));
            let stick = [x - (xx * u + xy * v), y - (xy * u + yy * v)];
            let slide = [x - self.least_mass * u, y - self.least_mass * v];
            let length = (slide[0] * slide[0] + slide[1] * slide[1]).square_root();
            let share = limit.if_below(length, limit / length, limit.filled(1.0));
            let need = stick[0] * stick[0] + stick[1] * stick[1];
            self.impulses = [
                need.if_below(limit * limit, stick[0], slide[0] * share),
                need.if_below(limit * limit, stick[1], slide[1] * share),
            ];
        }
        self.push([self.impulses[0] - x, self.impulses[1] - y], mobilities, velocities);
    }
}
