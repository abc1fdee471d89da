//! A vehicle's wheels as rows of the solver. Each wheel on the ground has a spring, a hard stop and a tyre.
//!
//! A tyre's law is nonlinear, and involves its wheel's spin. So it is solved by itself, with everything else held
//! fixed, and the solver is given the damper that has the same force at that point. This repeats after each of the
//! solver's iterations until the two agree. If they never do, a damper can do no harm.

use glam::Vec2;

use super::Vehicle;
use super::contact::WheelContact;
use super::differential::Differential;
use super::tyre::TyreProblem;
use crate::base::tuning::{LEAST_IMPACT_SPEED, SERVO_FRACTION};
use crate::math::{Dimension, Linear, invert_or_zero};
use crate::solver::{Bound, ControlledRow, Controller, Rigidity, Row, SLIDING_TOLERANCE, Scales, Stage};

/// A tyre's compliance is at least this fraction of the inverse of its sprung mass, so that stopped tyres share
/// their load evenly.
const LEAST_COMPLIANCE: f32 = 0.02;

/// The rows of a wheel on the ground: its spring, its hard stop, and its tyre forward and to the right.
type WheelRows<D> = [Row<D>; 4];

fn by_wheel<D: Dimension>(rows: &[Row<D>]) -> impl Iterator<Item = &WheelRows<D>> {
    rows.as_chunks().0.iter()
}

fn by_wheel_mut<D: Dimension>(rows: &mut [Row<D>]) -> impl Iterator<Item = &mut WheelRows<D>> {
    rows.as_chunks_mut().0.iter_mut()
}

impl<D: Dimension> Vehicle<D> {
    /// The index of each wheel that is on the ground, with its contact.
    fn contacts(&self) -> impl Iterator<Item = (usize, &WheelContact<D>)> {
        self.wheels.iter().enumerate().filter_map(|(index, wheel)| Some((index, wheel.rows.as_ref()?)))
    }

    /// Performs the whole step of a vehicle that gives the solver no rows.
    pub(super) fn spin_in_the_air(&mut self, dt: f32) {
        self.solve_tyres(dt, &mut []);
        self.advance(dt, &[]);
        self.finish(&[]);
    }

    /// Solves each tyre and hub for `span` seconds. Returns whether any tyre's impulse has changed by enough to matter.
    fn solve_tyres(&mut self, span: f32, rows: &mut [Row<D>]) -> bool {
        let differential = Differential::new(self, span);
        let (mut rows, mut has_changed) = (by_wheel_mut(rows), false);
        for index in 0..self.wheels.len() {
            let wheel = &self.wheels[index];
            let setup = &self.setup.wheels[index];
            let mut problem = TyreProblem {
                free_speed: Vec2::ZERO,
                inverse_mass: Vec2::ZERO,
                compliance: Vec2::ZERO,
                max_impulse: Vec2::ZERO,
                radius: self.options.wheels[index].radius,
                inertia: setup.inertia,
                free_spin: wheel.spin,
                span,
            };
            let Some((contact, [spring, stop, tyre @ ..])) =
                wheel.rows.as_ref().and_then(|contact| Some((contact, rows.next()?)))
            else {
                let hub = differential.hub(self, index, 0.0, None, &mut problem);
                self.wheels[index].solution = problem.solve(hub, &self.wheels[index].solution);
                continue;
            };
            let load = (spring.impulse + stop.impulse).max(0.0) as f32;
            let of_tyre = |part: fn(&Row<D>) -> f32| Vec2::new(part(&tyre[0]), part(&tyre[1]));
            let (impulse, speed) =
                (of_tyre(|row| row.impulse as f32), of_tyre(|row| row.speed) - contact.surface_speed);
            problem.inverse_mass = of_tyre(|row| row.inverse_mass as f32);
            problem.free_speed = speed - problem.inverse_mass * impulse;
            problem.compliance = (contact.compliance * invert_or_zero(load))
                .max(Vec2::splat(LEAST_COMPLIANCE * self.substep / (span * setup.sprung_mass)));
            problem.max_impulse = contact.grip * load;
            let hub = differential.hub(
                self,
                index,
                load / span,
                (load > 0.0).then_some([contact.speed, speed.x]),
                &mut problem,
            );
            let solution = problem.solve(hub, &wheel.solution);

            let (rolling_speed, damping) = problem.damper(&solution);
            for (axis, row) in tyre.iter_mut().enumerate() {
                let change = (solution.impulse[axis] - impulse[axis]).abs();
                has_changed |= change * problem.inverse_mass[axis] > row.tolerance
                    && change > SLIDING_TOLERANCE as f32 * problem.max_impulse[axis];
                let bias = -rolling_speed[axis] - contact.surface_speed[axis];
                row.ask(0.0, bias, damping[axis].into(), Bound::None);
            }
            self.wheels[index].solution = solution;
        }
        has_changed
    }
}

impl<D: Dimension> Controller<D> for Vehicle<D> {
    fn list_rows(&self, add: &mut dyn FnMut(ControlledRow<D>)) {
        for (index, contact) in self.contacts() {
            let (wheel, bodies) = (&self.wheels[index], [contact.ground, self.chassis]);
            let [normal, forward, right] = contact.jacobians;
            for (jacobian, force) in [normal, normal, forward, right].into_iter().zip(wheel.forces) {
                add(ControlledRow { bodies, jacobian, force });
            }
        }
    }

    fn ask(&mut self, stage: Stage, scales: &Scales, rows: &mut [Row<D>]) {
        let time = match stage {
            Stage::Move { span } => span,
            Stage::Settle { extra, .. } => extra,
            Stage::Impact | Stage::Recover => return rows.iter_mut().for_each(Row::hold),
        };
        if let Stage::Move { .. } = stage {
            self.wheels.iter_mut().for_each(|wheel| wheel.spin = wheel.solution.spin);
        }
        self.substep = scales.h;
        let travel = |index: usize| self.options.wheels[index].travel();
        for ((index, contact), [spring, stop, ..]) in self.contacts().zip(by_wheel_mut(rows)) {
            let (setup, compression) = (&self.setup.wheels[index], self.wheels[index].compression);
            let (other, bar_stiffness) = setup.bar.unwrap_or((index, 0.0));
            let twist = compression.clamp_length_to(travel(index))
                - self.wheels[other].compression.clamp_length_to(travel(other));
            let force = setup.sprung_mass * self.gravity + setup.stiffness * compression + bar_stiffness * twist;
            // A spring that is stiff for the substep is evaluated implicitly, at the end of the move.
            let stiffness = (setup.stiffness + bar_stiffness) * contact.slant * contact.slant * scales.h;
            let square = stiffness * scales.h * spring.inverse_mass as f32;
            let damping = setup.damping * contact.slant * contact.slant + stiffness * square / (square + 1.0);
            // The spring may take back the last move's impulse, as the tyre may.
            // Otherwise it would go on pushing a pebble that has slipped.
            let is_hanging = compression < -travel(index);
            if is_hanging || time == 0.0 {
                let damping = f64::from(damping * scales.h);
                let preload = spring.applied + damping * f64::from(spring.speed);
                spring.ask(preload, 0.0, damping, Bound::Between(0.0, spring.applied.max(0.0)));
            } else {
                let preload = spring.applied + f64::from(force * contact.slant * time);
                spring.ask(preload, 0.0, (damping * time).into(), Bound::PUSHES);
            }

            let room = (travel(index) - compression) / contact.slant;
            let bias = match stage {
                Stage::Move { .. } if room < 0.0 => {
                    (SERVO_FRACTION * room / scales.h).max(-LEAST_IMPACT_SPEED * scales.length_unit)
                }
                _ => room.max(0.0) / scales.h,
            };
            stop.ask_rigid(bias, scales.stiffness(Rigidity::Contact, false), Bound::PUSHES);
        }
        self.solve_tyres(stage.span(), rows);
    }

    fn revise(&mut self, stage: Stage, rows: &mut [Row<D>]) -> bool {
        stage.span() > 0.0 && self.solve_tyres(stage.span(), rows)
    }

    fn advance(&mut self, h: f32, rows: &[Row<D>]) {
        let mut rows = by_wheel(rows);
        for wheel in &mut self.wheels {
            wheel.roll(h);
            if let Some((contact, [spring, ..])) = wheel.rows.as_ref().and_then(|contact| Some((contact, rows.next()?)))
            {
                wheel.compression -= spring.speed * h * contact.slant;
            }
        }
    }

    fn finish(&mut self, rows: &[Row<D>]) {
        let mut rows = by_wheel(rows);
        for wheel in &mut self.wheels {
            wheel.spin = wheel.solution.spin;
            let own = wheel.rows.as_ref().and_then(|_| rows.next());
            wheel.forces = std::array::from_fn(|row| own.map_or(0.0, |own| own[row].force));
        }
    }
}
