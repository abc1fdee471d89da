//! The impulses of a vehicle's wheels in one step, by Gauss-Seidel sweeps over them.
//!
//! They then act as steady forces, so the chassis is advanced, collided and jointed as any body is.

use glam::Vec2;
use smallvec::SmallVec;

use super::differential::Differential;
use super::drivetrain::Drive;
use super::ground::Ground;
use super::setup::WheelSetup;
use super::tyre::TyreProblem;
use super::{VehicleOptions, Wheel, WheelOptions};
use crate::base::BodyId;
use crate::controllers::StepLoad;
use crate::math::{Dimension, Linear, Rotation, Spatial, invert_or_zero};
use crate::model::{Model, WorldInverseMass};

const MAX_SWEEPS: u32 = 12;
/// m/s. Sweeps end when none changes a speed by more than this, plus a share of the vehicle's own.
const SPEED_TOLERANCE: f32 = 1e-4;
const TOLERANCE_SHARE: f32 = 1e-4;
/// m/s. Slip is measured against at least this speed.
pub const CRAWLING_SPEED: f32 = 2.0;
/// The share of its creep that a stopped tyre, or of its depth that a hard stop, takes back in a step.
const RECOVERY_SHARE: f32 = 0.2;
/// m/s. The fastest that a hard stop pushes back.
const MAX_RECOVERY_SPEED: f32 = 0.5;
/// A tyre yields at least this share as much as the chassis, so that stopped ones share their load evenly.
const LEAST_COMPLIANCE: f32 = 0.02;
/// A leaning strut counts as no further from the ground's normal than this cosine, where its force would have no bound.
const LEAST_COSINE: f32 = 0.5;
/// A dynamic ground may yield this many times as much as the mass on it. A lighter one is made heavier for the step.
const MAX_GROUND_YIELD: f32 = 3.0;

/// The chassis, or a body that it stands on.
struct Mover<D: Dimension> {
    id: BodyId,
    velocity: Spatial<D>,
    inverse_mass: WorldInverseMass<D>,
    least_mass: f32,
    /// Of the hard stops, at once.
    impact: Spatial<D>,
}

/// A direction at a wheel's contact.
struct Row<D: Dimension> {
    /// On the chassis and, with its sign changed, on the ground.
    jacobian: [Spatial<D>; 2],
    response: [Spatial<D>; 2],
    inverse_mass: f32,
}

impl<D: Dimension> Row<D> {
    #[inline(always)]
    fn speed(&self, movers: &[Mover<D>], ground: Option<usize>) -> f32 {
        let own = self.jacobian[0].dot(&movers[0].velocity);
        ground.map_or(own, |ground| own - self.jacobian[1].dot(&movers[ground].velocity))
    }

    #[inline(always)]
    fn push(&self, movers: &mut [Mover<D>], ground: Option<usize>, impulse: f32) {
        movers[0].velocity += self.response[0] * impulse;
        if let Some(ground) = ground {
            movers[ground].velocity += self.response[1] * -impulse;
        }
    }
}

/// A wheel that is on the ground, or near it.
struct Contact<D: Dimension> {
    /// Among the movers, unless it is immovable and at rest.
    ground: Option<usize>,
    normal: Row<D>,
    tangents: [Row<D>; 2],
    /// m/s, of a conveyor, less what takes back the creep.
    surface_speed: Vec2,
    /// m, to the hard stop.
    gap: f32,
    /// The spring and the damper give this impulse, less `damping` times the speed that the step ends with.
    spring: Option<(f32, f32)>,
    least_speed: f32,
    /// m/s, ahead, when the step began.
    speed: f32,
    /// For a unit impulse along the normal.
    compliance: Vec2,
    grip: Vec2,
}

/// All that the solve is given of a wheel.
pub struct WheelInput<'a, D: Dimension> {
    pub options: &'a WheelOptions<D>,
    pub setup: &'a WheelSetup<D>,
    pub ground: Option<Ground<D>>,
    /// Along the world's axes.
    pub heading: D::Vector,
    /// N. What its anti-roll bar adds to its spring.
    pub bar_force: f32,
}

/// All that it is given of the vehicle.
pub struct VehicleInput<'a, D: Dimension> {
    pub model: &'a Model<D>,
    pub options: &'a VehicleOptions<D>,
    pub chassis: BodyId,
    pub up: D::Vector,
    /// From all but the wheels.
    pub acceleration: Spatial<D>,
    /// m/s². What the springs bear at rest.
    pub gravity: f32,
    pub drive: Drive,
    pub dt: f32,
}

pub struct WheelSolver<'a, D: Dimension> {
    input: &'a VehicleInput<'a, D>,
    wheels: &'a [WheelInput<'a, D>],
    /// The chassis is first.
    movers: SmallVec<[Mover<D>; 3]>,
    contacts: SmallVec<[Option<Contact<D>>; 4]>,
}

impl<'a, D: Dimension> WheelSolver<'a, D> {
    /// Advances the wheels, and lists the loads on the chassis and on the ground. Returns the chassis' velocity to come.
    pub fn solve(
        input: &'a VehicleInput<'a, D>,
        wheels: &'a [WheelInput<'a, D>],
        states: &mut [Wheel<D>],
        loads: &mut Vec<StepLoad<D>>,
    ) -> Spatial<D> {
        let mut solver = Self { input, wheels, movers: SmallVec::new(), contacts: SmallVec::new() };
        solver.gather_movers();
        for (wheel, state) in wheels.iter().zip(&mut *states) {
            let contact = wheel.ground.map(|ground| solver.contact(wheel, &ground, state));
            solver.contacts.push(contact);
        }
        solver.meet_hard_stops();
        solver.prepare_springs();
        solver.warm_start(states);
        let unit = input.model.settings.length_unit;
        let tolerance = SPEED_TOLERANCE * unit + TOLERANCE_SHARE * solver.movers[0].velocity.linear.length();
        for _ in 0..MAX_SWEEPS {
            if solver.sweep(states) <= tolerance {
                break;
            }
        }
        solver.finish(states, loads);
        solver.movers[0].velocity
    }

    fn mover(&self, id: BodyId) -> Mover<D> {
        let body = &self.input.model.bodies[id];
        Mover {
            id,
            velocity: body.velocity,
            inverse_mass: body.world_inverse_mass(),
            least_mass: 0.0,
            impact: Spatial::ZERO,
        }
    }

    fn gather_movers(&mut self) {
        let Model { bodies, colliders, .. } = self.input.model;
        self.movers.push(self.mover(self.input.chassis));
        for (wheel, ground) in self.wheels.iter().filter_map(|wheel| Some((wheel, wheel.ground?))) {
            let id = colliders[ground.hit.collider].body;
            if !bodies[id].is_movable && !bodies.is_awake(id) {
                continue;
            }
            let place = self.movers.iter().position(|mover| mover.id == id).unwrap_or_else(|| {
                self.movers.push(self.mover(id));
                self.movers.len() - 1
            });
            if bodies[id].is_movable {
                let arm = (bodies[self.input.chassis].center - bodies[id].center) + ground.arm;
                let mover = &mut self.movers[place];
                let pushes = (0..D::AXES).map(|axis| Spatial::acting_at(arm, D::Vector::axis(axis)));
                let yields = pushes.map(|push| push.dot(&mover.inverse_mass.apply(push))).fold(0.0, f32::max);
                mover.least_mass += wheel.setup.sprung_mass * yields / MAX_GROUND_YIELD;
            }
        }
        for Mover { inverse_mass, least_mass, .. } in &mut self.movers[1..] {
            let share = 1.0 / least_mass.max(1.0);
            *inverse_mass =
                WorldInverseMass { linear: inverse_mass.linear * share, angular: inverse_mass.angular * share };
        }
    }

    fn contact(&self, wheel: &WheelInput<D>, ground: &Ground<D>, state: &mut Wheel<D>) -> Contact<D> {
        let VehicleInput { model, options, chassis, dt, .. } = *self.input;
        let collider = &model.colliders[ground.hit.collider];
        let place = self.movers.iter().position(|mover| mover.id == collider.body);
        let apart = model.bodies[chassis].center - model.bodies[collider.body].center;
        let row = |arm: D::Vector, direction: D::Vector| {
            let mut row = Row { jacobian: [Spatial::ZERO; 2], response: [Spatial::ZERO; 2], inverse_mass: 0.0 };
            let mut add = |side: usize, mover: &Mover<D>, arm: D::Vector| {
                row.jacobian[side] = Spatial::acting_at(arm, direction);
                row.response[side] = mover.inverse_mass.apply(row.jacobian[side]);
                row.inverse_mass += row.jacobian[side].dot(&row.response[side]);
            };
            add(0, &self.movers[0], arm);
            place.into_iter().for_each(|place| add(1, &self.movers[place], apart + arm));
            row
        };
        let normal = ground.hit.normal;
        let forward = wheel.heading.across(normal).direction().unwrap_or_else(|| D::perpendicular(normal));
        let right = D::swing(D::Angular::from_fn(|axis| forward.at(axis)), normal);
        let arm = ground.arm - normal * (options.roll_center * ground.arm.dot(normal));
        let tangents = [row(arm, forward), row(arm, right)];
        state.pushes = [(arm, normal), (arm, forward), (arm, right)];

        let mut surface_speed = Vec2::ZERO;
        if collider.options.surface_velocity != D::Vector::ZERO {
            let velocity = model.pose_of(collider).rotation.rotate(collider.options.surface_velocity);
            surface_speed = Vec2::new(velocity.dot(forward), velocity.dot(right));
        }
        let speeds = Vec2::from(tangents.each_ref().map(|row| row.speed(&self.movers, place))) - surface_speed;
        let tyre = &wheel.options.tyre;
        let curves = [tyre.forward, tyre.sideways];
        let reference = speeds.x.abs().max(CRAWLING_SPEED * model.settings.length_unit);
        state.slip = (state.spin * wheel.options.radius - speeds.x) / reference;
        state.slip_angle = libm::atanf(speeds.y / reference);
        let past_peak = |axis: usize, slip: f32| {
            (slip.abs() - curves[axis].peak_slip) / (curves[axis].sliding_slip - curves[axis].peak_slip)
        };
        let sliding = past_peak(0, state.slip).max(past_peak(1, state.slip_angle)).clamp(0.0, 1.0);
        let material = collider.options.material_of(ground.hit.part);
        let friction = Vec2::new(1.0, wheel.setup.side_grip) * material.coefficients.sliding_friction;
        let peaks = Vec2::from(curves.map(|curve| curve.peak_grip)) * friction;
        Contact {
            ground: place,
            normal: row(ground.arm, normal),
            tangents,
            surface_speed: surface_speed - state.creep * (RECOVERY_SHARE / dt),
            gap: (wheel.options.travel() - ground.compression) * normal.dot(self.input.up),
            spring: None,
            least_speed: 0.0,
            speed: speeds.x,
            compliance: Vec2::from(curves.map(|curve| curve.peak_slip)) * speeds.x.abs() * peaks.map(invert_or_zero),
            grip: peaks + (Vec2::from(curves.map(|curve| curve.sliding_grip)) * friction - peaks) * sliding,
        }
    }

    /// A hard landing is stopped at once. A steady force would take the whole step, and let the chassis sink meanwhile.
    fn meet_hard_stops(&mut self) {
        let mut impulses = SmallVec::<[f32; 8]>::from_elem(0.0, self.contacts.len());
        for _ in 0..MAX_SWEEPS {
            let mut has_changed = false;
            for (contact, impulse) in self.contacts.iter().zip(&mut impulses) {
                let Some(Contact { ground, normal, gap, .. }) = contact else { continue };
                // Any slower, and a steady force can end the step at the stop.
                let excess = -2.0 * gap.max(0.0) / self.input.dt - normal.speed(&self.movers, *ground);
                let change = (excess * invert_or_zero(normal.inverse_mass)).max(-*impulse);
                if change != 0.0 {
                    *impulse += change;
                    normal.push(&mut self.movers, *ground, change);
                    self.movers[0].impact += normal.jacobian[0] * change;
                    ground.iter().for_each(|&ground| self.movers[ground].impact += normal.jacobian[1] * -change);
                    has_changed = true;
                }
            }
            if !has_changed {
                break;
            }
        }
    }

    /// The force is that of the middle of the step, or for a spring that is stiff for the step, of its end.
    fn prepare_springs(&mut self) {
        let VehicleInput { model, up, gravity, dt, .. } = *self.input;
        for (index, wheel) in self.wheels.iter().enumerate() {
            let (Some(contact), Some(ground)) = (&self.contacts[index], &wheel.ground) else { continue };
            let speed = contact.normal.speed(&self.movers, contact.ground);
            let WheelSetup { sprung_mass, stiffness, damping, bar, .. } = *wheel.setup;
            let slant = 1.0 / ground.hit.normal.dot(up).max(LEAST_COSINE);
            let force = (sprung_mass * gravity + stiffness * ground.compression + wheel.bar_force) * slant;
            let stiffness = stiffness + bar.map_or(0.0, |bar| bar.1);
            let rate = (damping + 0.5 * dt * stiffness) * slant * slant * dt;
            let lateness = 1.0 - 0.5 / (1.0 + rate * contact.normal.inverse_mass * rate * contact.normal.inverse_mass);
            let touches = ground.compression >= -wheel.options.travel();
            let recovery = (-contact.gap * RECOVERY_SHARE / dt).min(MAX_RECOVERY_SPEED * model.settings.length_unit);
            let least_speed = if contact.gap < 0.0 { recovery } else { (-2.0 * contact.gap / dt - speed).min(0.0) };
            if let Some(contact) = &mut self.contacts[index] {
                contact.spring = touches.then_some((force * dt - rate * (1.0 - lateness) * speed, rate * lateness));
                contact.least_speed = least_speed;
            }
        }
    }

    /// The ground is taken to be held against the last step's impulses, as a plank on a floor is, and to yield to the rest.
    fn warm_start(&mut self, states: &mut [Wheel<D>]) {
        let dt = self.input.dt;
        self.movers[0].velocity += self.input.acceleration * dt;
        for (contact, state) in self.contacts.iter().zip(states) {
            let Some(Contact { normal, tangents, .. }) = contact else {
                (state.load, state.solution.impulse) = (0.0, Vec2::ZERO);
                continue;
            };
            let Vec2 { x, y } = state.solution.impulse;
            self.movers[0].velocity +=
                normal.response[0] * (state.load * dt) + tangents[0].response[0] * x + tangents[1].response[0] * y;
        }
    }

    /// Returns the most that it changed a speed by.
    fn sweep(&mut self, states: &mut [Wheel<D>]) -> f32 {
        let dt = self.input.dt;
        let differential = Differential::new(self.input, self.wheels, states);
        let movers = &mut self.movers[..];
        let mut worst = 0.0f32;
        for ((wheel, contact), state) in self.wheels.iter().zip(&self.contacts).zip(states) {
            let mut problem = TyreProblem {
                free_speed: Vec2::ZERO,
                inverse_mass: Vec2::ZERO,
                compliance: Vec2::ZERO,
                max_impulse: Vec2::ZERO,
                radius: wheel.options.radius,
                inertia: wheel.setup.inertia,
                free_spin: state.spin,
            };
            let Some(contact @ Contact { ground, normal, tangents, .. }) = contact else {
                let hub = differential.hub(wheel, state, None, &mut problem);
                state.solution = problem.solve(hub, &state.solution);
                continue;
            };
            let before = state.load * dt;
            let free_speed = normal.speed(movers, *ground) - normal.inverse_mass * before;
            let of_spring = |(impulse, damping): (f32, f32)| {
                (impulse - damping * free_speed) / (1.0 + damping * normal.inverse_mass)
            };
            let of_stop = (contact.least_speed - free_speed) * invert_or_zero(normal.inverse_mass);
            let impulse = contact.spring.map_or(0.0, of_spring).max(of_stop).max(0.0);
            normal.push(movers, *ground, impulse - before);
            state.load = impulse / dt;

            let speeds = Vec2::from(tangents.each_ref().map(|row| row.speed(movers, *ground))) - contact.surface_speed;
            problem.inverse_mass = Vec2::from(tangents.each_ref().map(|row| row.inverse_mass));
            problem.free_speed = speeds - problem.inverse_mass * state.solution.impulse;
            problem.compliance =
                (contact.compliance * invert_or_zero(impulse)).max(problem.inverse_mass * LEAST_COMPLIANCE);
            problem.max_impulse = contact.grip * impulse;
            let hub =
                differential.hub(wheel, state, Some([contact.speed, speeds.x]).filter(|_| impulse > 0.0), &mut problem);
            let solution = problem.solve(hub, &state.solution);
            let change = solution.impulse - std::mem::replace(&mut state.solution, solution).impulse;
            tangents[0].push(movers, *ground, change.x);
            tangents[1].push(movers, *ground, change.y);
            let of_tyre = (change * problem.inverse_mass).abs().max_element();
            worst = worst.max(of_tyre).max((impulse - before).abs() * normal.inverse_mass);
        }
        worst
    }

    fn finish(&self, states: &mut [Wheel<D>], loads: &mut Vec<StepLoad<D>>) {
        let VehicleInput { model, dt, .. } = *self.input;
        let mut sums = SmallVec::<[Spatial<D>; 3]>::from_elem(Spatial::ZERO, self.movers.len());
        for (contact, state) in self.contacts.iter().zip(&mut *states) {
            state.spin = state.solution.spin;
            let Some(Contact { ground, normal, tangents: [forward, right], .. }) = contact else { continue };
            let Vec2 { x, y } = state.solution.impulse / dt;
            let on = |side: usize| {
                normal.jacobian[side] * state.load + forward.jacobian[side] * x + right.jacobian[side] * y
            };
            sums[0] += on(0);
            ground.iter().for_each(|&ground| sums[ground] += on(1) * -1.0);
        }
        for (place, (mover, load)) in self.movers.iter().zip(sums).enumerate() {
            if model.bodies[mover.id].is_movable && (load != Spatial::ZERO || mover.impact != Spatial::ZERO) {
                let least_masses = [mover.least_mass; 2];
                loads.push(StepLoad {
                    body: mover.id,
                    load,
                    impulse: mover.impact,
                    least_masses,
                    supports: place == 0,
                });
            }
        }
    }
}
