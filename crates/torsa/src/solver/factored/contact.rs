//! A factored manifold: a row for each point, and then rows against slipping, twisting and rolling.
//!
//! As in the sweeps, the rows are frozen for a step, and separations follow from their speeds.

use std::ops::Range;

use super::node::Node;
use super::row::{Bound, Row, Stage};
use super::scales::{NEGLIGIBLE_ERROR, Rigidity, Scales};
use crate::base::tuning::{SLIP_SPEED, TOUCH_BAND};
use crate::contacts::{Manifold, ManifoldId, Surface};
use crate::graph::{ContactLoad, Edge, FactoredSet, max_storeys};
use crate::math::sparse::Pattern;
use crate::math::wide::Columns;
use crate::math::{Dimension, Few, Linear, Spatial, invert_or_zero};
use crate::model::Coefficients;
use crate::solver::context::Context;
use crate::solver::coordinates::single_vector;

/// Rows whose impulses together are bounded by the normal ones times a coefficient.
#[derive(Clone, Copy)]
struct Friction {
    rows: u8,
    coefficient: f32,
}

/// What a contact does in a bounce.
#[derive(Clone, Copy, PartialEq)]
pub enum ImpactRole {
    /// The contact's approach is reversed.
    Struck,
    /// The contact passes the impact on.
    Bearing,
    /// The contact waits for its own turn, which is what sends an impact along a row of balls.
    Waiting,
}

/// When and how fast a point will strike.
#[derive(Clone, Copy)]
pub struct Arrival {
    /// The time into the substep, in s.
    pub time: f32,
    pub speed: f32,
}

pub struct FactoredContact<D: Dimension> {
    edge: Edge<ManifoldId>,
    pub nodes: [u32; 2],
    normals: Range<usize>,
    separations: D::Points<f32>,
    /// The friction against slipping, twisting and rolling.
    frictions: [Friction; 3],
    /// The surface speed along each tangent, and how fast the surface's rotation changes it, which frozen rows do not
    /// see.
    surface_speeds: [f32; 2],
    surface_accelerations: [f32; 2],
    tolerance: f32,
    /// The offset from the first node's centre of mass to the second's: when the step began, and as the rows now have
    /// it.
    offsets: [D::Vector; 2],
    /// Whether the contact's impacts are solved at their time of impact.
    pub strikes: bool,
    pub restitution: f32,
    restitution_threshold: f32,
    pub approach_speed: f32,
    /// The normal impulse of the substeps before this one, in N s.
    total_impulse: f32,
    /// The time of the last bounce, in s into the step.
    pub bounce_time: Option<f32>,
    pub impact_role: ImpactRole,
}

impl<D: Dimension> FactoredContact<D> {
    /// Makes a contact, and appends its rows to `rows`.
    pub fn new(
        edge: Edge<ManifoldId>,
        ends: [u32; 2],
        (context, scales, pattern): (&Context<D>, &Scales, &Pattern),
        nodes: &[Node<D>],
        rows: &mut Vec<Row<D>>,
    ) -> Self {
        let (pair, lane) = (&context.pairs[edge.constraint.0], context.pairs.lane(edge.constraint));
        let (manifold, Surface { coefficients, thickness, .. }) = (&lane.get(), &lane.surface());
        let (middle, radius) = friction_patch(manifold, pair.tolerance);
        let tangents = tangents::<D>(manifold.normal);
        let [of_first, of_second] = context.offsets_of(pair);
        let [first, second] = pair.bodies(context.colliders).map(|id| context.welds.carrier_of(context.bodies.get(id)));
        let is_adrift = context.layout.islands[context.island_of(&edge)].is_adrift();
        let [a, b] = ends.map(|end| &nodes[end as usize]);
        let velocities = [a, b].map(|node| node.velocity.lane(0));
        let spin = velocities[usize::from(a.inverse_mass() > b.inverse_mass())].angular;
        let acceleration = D::cross_spin(spin, velocities[0].linear - velocities[1].linear)
            * if is_adrift { 0.0 } else { 2.0 * manifold.time };
        let surface_accelerations = tangents.map(|tangent| tangent.dot(acceleration));
        let mut contact = Self {
            surface_accelerations,
            edge,
            nodes: ends,
            normals: rows.len()..rows.len() + manifold.points().len(),
            separations: Few::all(f32::MAX),
            frictions: frictions::<D>(coefficients, *thickness, radius),
            surface_speeds: tangents
                .map(|tangent| tangent.dot(pair.surface_velocity() - acceleration * (0.5 * (context.dt - scales.h)))),
            tolerance: pair.tolerance,
            offsets: [second.center - first.center, manifold.offset + of_first - of_second],
            strikes: coefficients.restitution > 0.0 || is_adrift,
            restitution: coefficients.restitution,
            restitution_threshold: context.restitution_threshold(single_vector::<D>(manifold.normal)),
            approach_speed: 0.0,
            total_impulse: 0.0,
            bounce_time: None,
            impact_role: ImpactRole::Waiting,
        };

        let arms = |arm: D::Vector| [arm + manifold.offset + of_first, arm + of_second];
        let mut add = |is_angular: bool, force: f32, place: &dyn Fn(&mut Row<D>)| {
            let row = rows.push_mut(Row::new(ends, pattern, scales.tolerance(is_angular), force));
            place(row);
            row.speed_at(nodes) as f32
        };
        for (point, separation) in manifold.points().iter().zip(contact.separations.as_mut()) {
            *separation = point.separation;
            let speed = add(false, point.force, &|row| row.push_along(manifold.normal, arms(point.arm)));
            contact.approach_speed = contact.approach_speed.max(-speed);
        }
        let [slip, twist, roll] = contact.frictions.map(|friction| usize::from(friction.rows));
        let mut slip_squared = 0.0;
        for (&tangent, surface_speed) in tangents[..slip].iter().zip(contact.surface_speeds) {
            let speed = add(false, tangent.dot(manifold.friction.linear), &|row| row.push_along(tangent, arms(middle)));
            slip_squared += (speed + surface_speed) * (speed + surface_speed);
        }
        let rolling_axes = tangents.map(|tangent| D::cross(manifold.normal, tangent));
        let twisting_axis = D::Angular::from_fn(|i| manifold.normal.at(i));
        for axis in std::iter::repeat_n(twisting_axis, twist).chain(rolling_axes.into_iter().take(roll)) {
            add(true, axis.dot(manifold.friction.angular), &|row| row.turn_about(axis));
        }
        let sticks = slip_squared.sqrt() < SLIP_SPEED * scales.length_unit;
        let coefficient = if sticks { coefficients.static_friction } else { coefficients.sliding_friction };
        contact.frictions[..2].iter_mut().for_each(|friction| friction.coefficient *= coefficient);
        contact
    }

    /// The separation of each point, with its row.
    #[inline(always)]
    fn points<'a>(&'a self, rows: &'a [Row<D>]) -> impl Iterator<Item = (f32, &'a Row<D>)> + 'a {
        self.separations.as_ref().iter().copied().zip(&rows[self.normals.clone()])
    }

    /// The arrival of a point, if it is due to bounce within the coming substep of `h`. Velocities lag the start of
    /// that substep by `lag` seconds.
    fn arrival(&self, (separation, row): (f32, &Row<D>), nodes: &[Node<D>], [h, lag]: [f32; 2]) -> Option<Arrival> {
        let falling = |side: usize| {
            let node = &nodes[row.nodes[side] as usize];
            if node.is_held > 0.0 { 0.0 } else { -row.jacobian[side].linear.dot(node.steady_acceleration) }
        };
        let acceleration = falling(0) + falling(1);
        let approach = acceleration * lag - row.speed;
        let separation = (separation + row.shift_at(nodes)).max(0.0);
        let speed = (approach * approach + 2.0 * acceleration * separation).sqrt();
        let is_due = approach > 0.0 && separation - self.tolerance < (approach + 0.5 * acceleration * h) * h;
        (is_due && speed > self.restitution_threshold).then(|| {
            let time = (2.0 * separation / (approach + speed)).min(h);
            Arrival { time, speed: approach + acceleration * time }
        })
    }

    /// The arrival of the contact's first point to strike.
    pub fn first_arrival(&self, rows: &[Row<D>], nodes: &[Node<D>], times: [f32; 2]) -> Option<Arrival> {
        let points = self.points(rows).take(if self.strikes { usize::MAX } else { 0 });
        points.filter_map(|point| self.arrival(point, nodes, times)).min_by(|a, b| a.time.total_cmp(&b.time))
    }

    /// Sets the rows' laws for a bounce `time` seconds into the substep.
    pub fn ask_impact(&self, time: f32, times: [f32; 2], scales: &Scales, nodes: &[Node<D>], rows: &mut [Row<D>]) {
        for (index, &separation) in self.normals.clone().zip(self.separations.as_ref()) {
            let arrival = self.arrival((separation, &rows[index]), nodes, times);
            let row = &mut rows[index];
            let is_closed = separation + row.shift_at(nodes) + row.speed * time <= self.tolerance;
            let bias = match (self.impact_role, arrival) {
                (ImpactRole::Struck, Some(arrival)) if is_closed || arrival.time <= time => -arrival.speed - row.speed,
                (ImpactRole::Struck, _) if is_closed => 0.0,
                (ImpactRole::Bearing, _) if is_closed => (-row.speed).max(0.0),
                _ => {
                    row.hold();
                    continue;
                }
            };
            row.ask_rigid(bias, scales.stiffness(Rigidity::Joint, false), Bound::PUSHES);
        }
        self.ask_friction(None, scales, rows);
    }

    /// Keeps the normal impulses of a bounce, and sets the friction rows to act. Returns whether there is any friction.
    pub fn ask_impact_friction(&self, scales: &Scales, rows: &mut [Row<D>]) -> bool {
        let mut is_loaded = false;
        for row in rows[self.normals.clone()].iter_mut().filter(|row| row.stiffness > 0.0) {
            row.ask_rigid(row.bias, row.stiffness, Bound::Between(row.impulse.max(0.0), f64::INFINITY));
            is_loaded |= row.impulse > 0.0;
        }
        self.ask_friction(is_loaded.then_some(self.surface_speeds), scales, rows);
        is_loaded && self.frictions.iter().any(|friction| friction.rows > 0)
    }

    /// Whether the contact overlaps by more than this many touch distances.
    pub fn is_deeper_than(&self, depth: f32) -> bool {
        self.least_separation() < -depth * self.tolerance
    }

    fn least_separation(&self) -> f32 {
        self.separations.as_ref().iter().fold(f32::MAX, |least, &separation| least.min(separation))
    }

    /// Sets the rows' laws for any stage but a bounce.
    pub fn ask(&self, stage: Stage, scales: &Scales, nodes: &[Node<D>], rows: &mut [Row<D>]) {
        for (&separation, row) in self.separations.as_ref().iter().zip(&mut rows[self.normals.clone()]) {
            let room = if separation > NEGLIGIBLE_ERROR * self.tolerance { separation } else { 0.0 };
            let is_incoming = self.strikes && -row.speed > self.restitution_threshold;
            let bias = match stage {
                Stage::Move { .. } => (room + row.shift_at(nodes)).max(0.0) / scales.h,
                // A point that is still clear keeps its true speed for the moment that it arrives.
                Stage::Settle { .. } if row.applied == 0.0 && (separation > self.tolerance || is_incoming) => {
                    row.hold();
                    continue;
                }
                Stage::Settle { .. } if row.applied > 0.0 => 0.0,
                Stage::Settle { .. } => room / scales.h,
                Stage::Recover | Stage::Impact => separation,
            };
            row.ask_rigid(
                bias,
                scales.stiffness(Rigidity::Contact, false),
                Bound::Between(0.0, scales.crushing_impulse),
            );
        }
        // Without friction in a recovery, a light box under a heavy one would be squeezed out sideways by the least
        // tilt.
        let speeds = [0, 1].map(|axis| match stage {
            Stage::Move { .. } => self.surface_speeds[axis],
            Stage::Settle { .. } => self.surface_speeds[axis] - 0.5 * scales.h * self.surface_accelerations[axis],
            Stage::Recover | Stage::Impact => 0.0,
        });
        self.ask_friction(Some(speeds), scales, rows);
    }

    fn ask_friction(&self, surface_speeds: Option<[f32; 2]>, scales: &Scales, rows: &mut [Row<D>]) {
        let (normals, first_normal) = (self.normals.len() as u8, self.normals.start as u32);
        let mut rows = rows[self.normals.end..].iter_mut();
        for (sort, &Friction { rows: count, coefficient }) in self.frictions.iter().enumerate() {
            for (axis, row) in (0..usize::from(count)).zip(&mut rows) {
                let Some(surface_speeds) = surface_speeds else {
                    row.hold();
                    continue;
                };
                let bound = if axis == 0 {
                    Bound::Friction { rows: count, normals, first_normal, coefficient }
                } else {
                    Bound::Shared
                };
                row.ask_rigid(
                    if sort == 0 { surface_speeds[axis] } else { 0.0 },
                    scales.stiffness(Rigidity::Contact, sort > 0),
                    bound,
                );
            }
        }
    }

    /// Updates the separations for a move of the nodes by their shifts, and at their velocities for `time`.
    pub fn advance(&mut self, time: f32, rows: &[Row<D>], nodes: &[Node<D>]) {
        for (separation, row) in self.separations.as_mut().iter_mut().zip(&rows[self.normals.clone()]) {
            *separation += time * row.speed + row.shift_at(nodes);
        }
    }

    /// Makes the two arms meet where the nodes will be in `time`, so that the impulses then keep angular momentum.
    pub fn follow(&mut self, time: f32, nodes: &[Node<D>], rows: &mut [Row<D>]) {
        let [a, b] = self.nodes.map(|node| {
            let node = &nodes[node as usize];
            (node.now.motion + node.shift + node.velocity * time).lane(0).linear
        });
        let offset = self.offsets[0] + (b - a);
        let change = offset - std::mem::replace(&mut self.offsets[1], offset);
        for row in &mut rows[self.normals.start..self.normals.end + usize::from(self.frictions[0].rows)] {
            let Spatial { linear, angular } = row.part(0);
            row.jacobian[0] = Spatial::new(linear, angular + D::cross(change, linear)).into();
        }
    }

    /// Updates the separations and the surface speeds for the move of a substep of `h`.
    pub fn pass_substep(&mut self, h: f32, rows: &[Row<D>], nodes: &[Node<D>]) {
        self.advance(h, rows, nodes);
        (0..2).for_each(|axis| self.surface_speeds[axis] += h * self.surface_accelerations[axis]);
    }

    /// Adds the impulses of a substep or a bounce to the total.
    pub fn count_impulses(&mut self, rows: &[Row<D>]) {
        self.total_impulse += self.points(rows).map(|(_, row)| row.impulse as f32).sum::<f32>().max(0.0);
    }

    /// Reports to the island the substeps that sweeps would need for this load, unless the contact is part of a
    /// mechanism.
    pub fn review(&self, context: &Context<D>, rows: &[Row<D>], set: &FactoredSet) {
        if context.settings.substeps.is_some() {
            return;
        }
        let force = self.points(rows).map(|(_, row)| row.force).sum();
        let index = context.island_of(&self.edge);
        let is_struck = self.total_impulse > 0.0 && self.approach_speed > self.restitution_threshold;
        if self.nodes.into_iter().any(|node| set.is_mechanism(node)) {
            return context.reviews[index].note_load([0.0; 2], force, false);
        }
        let (pair, island) = (&context.pairs[self.edge.constraint.0], &context.layout.islands[index]);
        let thickness = context.pairs.lane(self.edge.constraint).surface().thickness;
        let bodies = pair.bodies(context.colliders).map(|id| context.welds.carrier_of(context.bodies.get(id)));
        let load = ContactLoad {
            force,
            inverse_mass: bodies[0].design.mass.inverse_mass + bodies[1].design.mass.inverse_mass,
            thickness,
            steady_force: island.steady_force,
            max_storeys: max_storeys(island.bodies.len() as f32, island.height(), thickness),
            is_face: (self.normals.len() > 1).into(),
            is_anchored: !bodies[0].design.is_movable,
        };
        context.reviews[index].note_load(load.substeps(context.settings, context.dt), force, is_struck);
    }

    pub fn write_back(&self, context: &Context<D>, rows: &[Row<D>]) {
        context.pairs.lane(self.edge.constraint).update(|manifold| self.write_to(manifold, context, rows));
    }

    #[inline(always)]
    fn write_to(&self, manifold: &mut Manifold<D>, context: &Context<D>, rows: &[Row<D>]) {
        let (id, island) = (self.edge.constraint.0, context.island_of(&self.edge));
        let warm_fraction = context.warm_fraction(island);
        for (point, (separation, row)) in manifold.points_mut().iter_mut().zip(self.points(rows)) {
            (point.separation, point.force) = (separation, row.force);
        }
        let [slip, twist, roll] = self.frictions.map(|friction| usize::from(friction.rows));
        manifold.friction = Spatial::ZERO;
        for (index, row) in rows[self.normals.end..][..slip + twist + roll].iter().enumerate() {
            if index < slip {
                manifold.friction.linear += row.part(1).linear * row.force;
            } else {
                manifold.friction.angular += row.part(1).angular * row.force;
            }
        }
        // Once an impact is over, no weight keeps up the forces that it left across gravity.
        let was_jammed = context.layout.islands[island].jam_substeps > 0.0;
        let upright = context.settings.gravity.dot(manifold.normal).abs() / context.settings.reference_gravity();
        manifold.scale_forces(warm_fraction * if was_jammed { upright } else { 1.0 });
        manifold.impulse = self.total_impulse;
        manifold.preload = 0.0;
        manifold.was_factored = true;
        manifold.approach_speed = self.approach_speed;
        if manifold.update_touch(self.least_separation(), self.tolerance) {
            context.solved().touch_changes.push(id);
        }
        if let Some(time) = self.bounce_time {
            context.solved().bounces.push((id, time / context.dt));
        }
    }
}

/// Unit vectors at right angles to a normal and to each other. 2D has only the first.
fn tangents<D: Dimension>(normal: D::Vector) -> [D::Vector; 2] {
    let first = D::perpendicular(normal);
    [first, D::cross_spin(D::Angular::from_fn(|i| normal.at(i)), first)]
}

/// The middle of the points that bear load, and their mean distance from it.
fn friction_patch<D: Dimension>(manifold: &Manifold<D>, tolerance: f32) -> (D::Vector, f32) {
    if let [only] = manifold.points() {
        return (only.arm, 0.0);
    }
    let ceiling = manifold.least_separation().max(0.0) + TOUCH_BAND * tolerance;
    let weighted = || manifold.points().iter().map(|point| (point.arm, (ceiling - point.separation.max(0.0)).max(0.0)));
    let scale = invert_or_zero(weighted().map(|(_, weight)| weight).sum());
    let middle = weighted().fold(D::Vector::ZERO, |sum, (arm, weight)| sum + arm * (weight * scale));
    (middle, weighted().map(|(arm, weight)| (arm - middle).length() * weight * scale).sum())
}

/// The friction against slipping, twisting and rolling. The first two must still be multiplied by the friction
/// coefficient.
fn frictions<D: Dimension>(coefficients: &Coefficients, thickness: f32, patch_radius: f32) -> [Friction; 3] {
    let has_friction = coefficients.static_friction.max(coefficients.sliding_friction) > 0.0;
    let friction =
        |rows: usize, coefficient: f32| Friction { rows: if coefficient > 0.0 { rows as u8 } else { 0 }, coefficient };
    [
        friction(D::AXES - 1, f32::from(has_friction)),
        friction(D::AXES - 2, f32::from(has_friction) * patch_radius),
        friction(D::AXES - 1, coefficients.rolling_resistance * thickness),
    ]
}
