//! The impulses that satisfy all of an island's rows at once.
//!
//! They are those that leave the least kinetic energy (Gauss's principle), within their bounds. Each round is a
//! projected Gauss-Seidel sweep, which tells the rows at a bound from the free ones, and then an exact solve of the free
//! ones (Morales, Nocedal and Smelyanskiy 2008). No round raises the energy, so even an unfinished answer gives none.

use std::ops::Range;

use glam::{DMat3, DVec3};

use super::body::{DirectBody, speed_of};
use super::row::{Bound, Row, Weighted, add_scaled, dot};
use super::skyline::Skyline;
use crate::math::Dimension;

/// Sliding friction follows its normal impulse a round late, and so takes several when a load changes.
const MAX_ROUNDS: u32 = 12;
/// Bounds the cost of one solve.
const MAX_FACTORINGS: u32 = 24;
/// Of a direction that changes no speed, a part smaller than this share of the largest is rounding.
const ROUNDING_SHARE: f64 = 1e-5;
const NO_ROW: u32 = u32::MAX;

/// What is worked out for a row.
#[derive(Clone, Copy, Default)]
struct Equation {
    jacobian: [Weighted; 2],
    /// The speed that a unit impulse gives.
    inverse_mass: f64,
    /// Speed plus bias, when the solve began.
    offset: f64,
    /// Of its ball, as of the last sweep.
    radius: f64,
    is_free: bool,
}

/// What a bound makes of a step.
#[derive(Clone, Copy, PartialEq)]
enum Overshoot {
    /// Every impulse that would pass its bound is held there.
    Clamp,
    /// The whole step ends where the first does.
    Stop,
}

#[derive(Default)]
pub struct System<D: Dimension> {
    pub rows: Vec<Row<D>>,
    equations: Vec<Equation>,
    /// For each movable body, and then one that stands for all the rest: the change of its velocity in this solve.
    changes: Vec<Weighted>,
    matrix: Skyline,
    /// The rows of the matrix, with their compliance.
    factored: Vec<(u32, f64)>,
    factorings: u32,
    /// For each body its last row of the matrix, and for each end of such a row the one before it.
    last_ends: Vec<u32>,
    earlier_ends: Vec<u32>,
    first_rows: Vec<u32>,
    step: Vec<f64>,
    conflict: Vec<f64>,
    saved: Vec<(f64, bool)>,
}

impl<D: Dimension> System<D> {
    /// Takes up new Jacobians or masses. The first `movable` bodies are those that impulses move.
    pub fn weigh(&mut self, bodies: &[DirectBody<D>], movable: usize) {
        self.changes.resize(movable + 1, Weighted::default());
        self.equations.resize(self.rows.len(), Equation::default());
        self.factored.clear();
        self.matrix.truncate(0);
        for (row, equation) in self.rows.iter().zip(&mut self.equations) {
            for side in 0..2 {
                equation.jacobian[side] = bodies[row.bodies[side] as usize].weighted(row.jacobian[side]);
            }
            equation.inverse_mass = coupling::<D>(&equation.jacobian, &equation.jacobian);
        }
    }

    pub fn inverse_mass(&self, row: usize) -> f64 {
        self.equations[row].inverse_mass
    }

    /// The couplings of up to three rows while `locks` hold. All are between the same two bodies.
    pub fn inverse_mass_within(&self, rows: Range<usize>, locks: Range<usize>) -> DMat3 {
        let mut basis = arrayvec::ArrayVec::<([Weighted; 2], f64), 6>::new();
        let reduce = |basis: &[([Weighted; 2], f64)], row: usize| {
            let mut jacobian = self.equations[row].jacobian;
            for (lock, inverse_mass) in basis {
                let share = coupling::<D>(&jacobian, lock) / inverse_mass;
                (0..2).for_each(|side| add_scaled::<D>(&mut jacobian[side], &lock[side], -share));
            }
            jacobian
        };
        for lock in locks {
            let jacobian = reduce(&basis, lock);
            let inverse_mass = coupling::<D>(&jacobian, &jacobian);
            if inverse_mass > ROUNDING_SHARE * ROUNDING_SHARE * self.equations[lock].inverse_mass {
                basis.push((jacobian, inverse_mass));
            }
        }
        let mut reduced = [[Weighted::default(); 2]; 3];
        rows.zip(&mut reduced).for_each(|(row, jacobian)| *jacobian = reduce(&basis, row));
        DMat3::from_cols_array_2d(&reduced.map(|a| reduced.map(|b| coupling::<D>(&a, &b))))
    }

    /// Finds the impulses, and applies them.
    pub fn solve(&mut self, bodies: &mut [DirectBody<D>]) {
        self.factorings = 0;
        self.begin(bodies);
        let is_lone = matches!(self.rows[..], [Row { bound: Bound::Between(..), .. }]);
        for round in 0..MAX_ROUNDS {
            let has_changed = self.sweep(round > 0);
            // A sweep solves a lone bounded row exactly.
            if is_lone || !has_changed && (round > 0 || !self.equations.iter().any(|equation| equation.is_free)) {
                break;
            }
            self.solve_free_rows();
        }
        self.finish(bodies);
    }

    /// Applies the impulses as they are.
    pub fn apply(&mut self, bodies: &mut [DirectBody<D>]) {
        self.sum_changes();
        self.finish(bodies);
    }

    fn begin(&mut self, bodies: &[DirectBody<D>]) {
        for (row, equation) in self.rows.iter_mut().zip(&mut self.equations) {
            equation.offset = f64::from(speed_of(row, bodies) + row.bias);
            if let Bound::Between(low, high) = row.bound {
                row.impulse = row.impulse.max(low).min(high);
            }
        }
        self.sum_changes();
    }

    fn sum_changes(&mut self) {
        self.changes.fill(Weighted::default());
        for index in 0..self.rows.len() {
            self.change_velocities(index, self.rows[index].impulse - self.rows[index].applied);
        }
    }

    fn finish(&mut self, bodies: &mut [DirectBody<D>]) {
        self.rows.iter_mut().for_each(|row| row.applied = row.impulse);
        let movable = self.changes.len() - 1;
        bodies.iter_mut().zip(&self.changes[..movable]).for_each(|(body, change)| body.accelerate(change));
    }

    #[inline(always)]
    fn slot(&self, index: usize, side: usize) -> usize {
        (self.rows[index].bodies[side] as usize).min(self.changes.len() - 1)
    }

    #[inline(always)]
    fn change_velocities(&mut self, index: usize, impulse: f64) {
        if impulse != 0.0 {
            for side in 0..2 {
                let slot = self.slot(index, side);
                add_scaled::<D>(&mut self.changes[slot], &self.equations[index].jacobian[side], impulse);
            }
        }
    }

    #[inline(always)]
    fn set_impulse(&mut self, index: usize, impulse: f64) {
        self.change_velocities(index, impulse - self.rows[index].impulse);
        self.rows[index].impulse = impulse;
    }

    #[inline(always)]
    fn residual(&self, index: usize) -> f64 {
        let row = &self.rows[index];
        let equation = &self.equations[index];
        let gained = |side: usize| dot::<D>(&equation.jacobian[side], &self.changes[self.slot(index, side)]);
        equation.offset + gained(0) + gained(1) + row.compliance * row.impulse
    }

    #[inline(always)]
    fn diagonal(&self, index: usize) -> f64 {
        self.equations[index].inverse_mass + self.rows[index].compliance
    }

    /// Whether a change of impulse would change the row's own speed by enough to matter.
    #[inline(always)]
    fn matters(&self, index: usize, change: f64) -> bool {
        change.abs() * self.diagonal(index) > f64::from(self.rows[index].tolerance)
    }

    /// The kinetic energy, less a constant, with the work of the biases and the compliances.
    fn energy(&self) -> f64 {
        let of_bodies: f64 = self.changes.iter().map(|change| dot::<D>(change, change)).sum();
        let of_row = |(row, equation): (&Row<D>, &Equation)| {
            equation.offset * (row.impulse - row.applied) + 0.5 * row.compliance * row.impulse * row.impulse
        };
        0.5 * of_bodies + self.rows.iter().zip(&self.equations).map(of_row).sum::<f64>()
    }

    /// Relaxes each bounded row by itself, and returns whether that changed anything that matters.
    ///
    /// With `frees_idle`, a row that is just at its bound counts as free, so a load passes down a stack in one round.
    fn sweep(&mut self, frees_idle: bool) -> bool {
        let mut has_changed = false;
        let mut index = 0;
        while let Some(row) = self.rows.get(index) {
            let count = row.bound.rows();
            match row.bound {
                Bound::None => self.equations[index].is_free = true,
                Bound::Between(low, high) if low < high && self.diagonal(index) > 0.0 => {
                    let before = row.impulse;
                    let wanted = before - self.residual(index) / self.diagonal(index);
                    let allowed = wanted.max(low).min(high);
                    if self.matters(index, allowed - before) {
                        self.set_impulse(index, allowed);
                        has_changed = true;
                    }
                    let impulse = self.rows[index].impulse;
                    let is_idle = !self.matters(index, wanted - allowed);
                    self.equations[index].is_free = low < impulse && impulse < high || frees_idle && is_idle;
                }
                Bound::Between(..) | Bound::Shared => self.equations[index].is_free = false,
                Bound::Ball { radius, .. } => has_changed |= self.relax_ball(index..index + count, radius),
                Bound::Friction { coefficient, ref normals, .. } => {
                    let load: f64 = normals.clone().map(|normal| self.rows[normal as usize].impulse).sum();
                    has_changed |= self.relax_ball(index..index + count, coefficient * load);
                }
            }
            index += count;
        }
        has_changed
    }

    #[inline(always)]
    fn vector(rows: Range<usize>, component: impl Fn(usize) -> f64) -> DVec3 {
        let mut vector = DVec3::ZERO;
        rows.enumerate().for_each(|(axis, row)| vector[axis] = component(row));
        vector
    }

    fn relax_ball(&mut self, rows: Range<usize>, radius: f64) -> bool {
        let before = Self::vector(rows.clone(), |row| self.rows[row].impulse);
        let diagonal: f64 = rows.clone().map(|row| self.diagonal(row)).sum();
        let mut wanted = DVec3::ZERO;
        let mut is_inside = false;
        if radius > 0.0 && diagonal > 0.0 {
            let residual = Self::vector(rows.clone(), |row| self.residual(row));
            wanted = match rows.len() {
                3 => within_ball(self.inverse_mass_within(rows.clone(), 0..0), before, residual, radius),
                // A step straight against the slip favours no axis.
                _ => before - residual / diagonal,
            };
            is_inside = wanted.length_squared() < radius * radius;
            wanted = wanted.clamp_length_max(radius);
        }
        let has_changed = (wanted - before).length() * diagonal > f64::from(self.rows[rows.start].tolerance);
        for (axis, row) in rows.enumerate() {
            self.equations[row].is_free = is_inside;
            self.equations[row].radius = radius;
            if has_changed || !is_inside {
                self.set_impulse(row, wanted[axis]);
            }
        }
        has_changed
    }

    /// Clamping usually finds the right rows at once, but only stopping is sure to lower the energy.
    fn solve_free_rows(&mut self) {
        self.find_step();
        if self.first_bound(&self.step, 1.0).is_none() && self.conflict.is_empty() {
            self.take_step(1.0, Overshoot::Stop);
            return;
        }
        let before = self.energy();
        self.saved.clear();
        self.saved.extend(self.rows.iter().zip(&self.equations).map(|(row, it)| (row.impulse, it.is_free)));
        if self.descend(Overshoot::Clamp) && self.energy() <= before {
            return;
        }
        for (index, &(impulse, is_free)) in self.saved.iter().enumerate() {
            self.rows[index].impulse = impulse;
            self.equations[index].is_free = is_free;
        }
        self.sum_changes();
        self.find_step();
        self.descend(Overshoot::Stop);
    }

    /// Steps, and holds the rows that reach their bounds, until the rest are solved. Returns whether they are.
    fn descend(&mut self, overshoot: Overshoot) -> bool {
        loop {
            let blocked = self.first_bound(&self.step, 1.0).filter(|_| overshoot == Overshoot::Stop);
            let mut has_held = self.take_step(blocked.map_or(1.0, |(share, _)| share), overshoot);
            if let Some((_, row)) = blocked {
                self.hold(row);
                has_held = true;
            }
            if !has_held && !self.yield_to_conflict() {
                return true;
            }
            if self.factorings >= MAX_FACTORINGS {
                return false;
            }
            self.find_step();
        }
    }

    /// Where free rows ask for more than the bodies can do, some impulses can shift without changing any speed. They
    /// do until one reaches its bound. Returns whether one did; if not, the redundant rows stay unmet.
    fn yield_to_conflict(&mut self) -> bool {
        if self.conflict.is_empty() {
            return false;
        }
        self.matrix.substitute(&mut self.conflict);
        let size = |this: &Self, place: usize| {
            this.conflict[place].abs() * this.diagonal(this.factored[place].0 as usize).sqrt()
        };
        let largest = (0..self.conflict.len()).map(|place| size(self, place)).fold(0.0, f64::max);
        for place in 0..self.conflict.len() {
            self.step[place] = if size(self, place) > ROUNDING_SHARE * largest { self.conflict[place] } else { 0.0 };
        }
        let Some((share, row)) = self.first_bound(&self.step, f64::INFINITY) else { return false };
        std::mem::swap(&mut self.step, &mut self.conflict);
        self.take_step(share, Overshoot::Stop);
        self.hold(row);
        true
    }

    fn hold(&mut self, first: usize) {
        let rows = first..first + self.rows[first].bound.rows();
        self.equations[rows].iter_mut().for_each(|equation| equation.is_free = false);
    }

    /// The least share of a step of the free rows, under `most`, that takes one to its bound, and that row.
    fn first_bound(&self, step: &[f64], most: f64) -> Option<(f64, usize)> {
        let mut first = None;
        let mut least = most;
        for (place, &(index, _)) in self.factored.iter().enumerate() {
            let index = index as usize;
            let change = step[place];
            let row = &self.rows[index];
            let (share, length) = match row.bound {
                Bound::None | Bound::Shared => continue,
                Bound::Between(low, high) => (((if change < 0.0 { low } else { high }) - row.impulse) / change, change),
                Bound::Ball { rows, .. } | Bound::Friction { rows, .. } => {
                    let from = Self::vector(index..index + usize::from(rows), |row| self.rows[row].impulse);
                    let along = Self::vector(place..place + usize::from(rows), |place| step[place]);
                    (exit_from_ball(from, along, self.equations[index].radius), along.length())
                }
            };
            if length != 0.0 && share < least && self.matters(index, length * (most - share)) {
                least = share.max(0.0);
                first = Some((least, index));
            }
        }
        first
    }

    /// Takes a share of the step, within the bounds. With `Clamp`, holds the rows that they cut short, and says so.
    fn take_step(&mut self, share: f64, overshoot: Overshoot) -> bool {
        let mut has_held = false;
        let mut place = 0;
        while let Some(&(index, _)) = self.factored.get(place) {
            let index = index as usize;
            let count = self.rows[index].bound.rows();
            let wanted = |this: &Self, axis: usize| this.rows[index + axis].impulse + share * this.step[place + axis];
            let excess = match self.rows[index].bound {
                Bound::None | Bound::Shared => {
                    self.set_impulse(index, wanted(self, 0));
                    0.0
                }
                Bound::Between(low, high) => {
                    let wanted = wanted(self, 0);
                    self.set_impulse(index, wanted.max(low).min(high));
                    wanted - self.rows[index].impulse
                }
                Bound::Ball { .. } | Bound::Friction { .. } => {
                    let wanted = Self::vector(0..count, |axis| wanted(self, axis));
                    let allowed = wanted.clamp_length_max(self.equations[index].radius);
                    (0..count).for_each(|axis| self.set_impulse(index + axis, allowed[axis]));
                    (wanted - allowed).length()
                }
            };
            if overshoot == Overshoot::Clamp && self.matters(index, excess) {
                self.hold(index);
                has_held = true;
            }
            place += count;
        }
        has_held
    }

    /// The change of impulses that would solve the free rows, and what the redundant ones would then still lack.
    fn find_step(&mut self) {
        let free = (0..self.rows.len() as u32).zip(self.rows.iter().zip(&self.equations));
        let free = free.filter(|(_, (_, it))| it.is_free).map(|(index, (row, _))| (index, row.compliance));
        let kept = free.clone().zip(&self.factored).take_while(|(new, old)| new == *old).count();
        let factored = self.factored.len();
        self.factored.truncate(kept);
        self.factored.extend(free.skip(kept));
        if factored > kept || self.factored.len() > kept {
            self.factor(kept);
        }
        let mut step = std::mem::take(&mut self.step);
        step.clear();
        step.extend(self.factored.iter().map(|&(index, _)| -self.residual(index as usize)));
        self.matrix.eliminate(&mut step[..]);
        self.conflict.clear();
        for (place, &(index, _)) in self.factored.iter().enumerate() {
            if self.matrix.is_redundant(place) && step[place].abs() > f64::from(self.rows[index as usize].tolerance) {
                self.conflict.resize(step.len(), 0.0);
                self.conflict[place] = step[place];
            }
        }
        self.matrix.divide(&mut step);
        self.matrix.substitute(&mut step);
        self.step = step;
    }

    /// Two rows are coupled through each movable body that they share. The first `kept` are as they were.
    fn factor(&mut self, kept: usize) {
        let Self { rows, equations, matrix, factored, last_ends, earlier_ends, first_rows, .. } = self;
        let movable = self.changes.len() - 1;
        self.factorings += 1;
        matrix.truncate(kept);
        earlier_ends.clear();
        for list in [&mut *last_ends, &mut *first_rows] {
            list.clear();
            list.resize(movable + 1, NO_ROW);
        }
        for (place, &(index, compliance)) in (0..).zip(factored.iter()) {
            let equation = &equations[index as usize];
            let slots = rows[index as usize].bodies.map(|body| (body as usize).min(movable));
            let first_column = first_rows[slots[0]].min(first_rows[slots[1]]).min(place) as usize;
            let diagonal = equation.inverse_mass * (1.0 + f64::from(rows[index as usize].regularization)) + compliance;
            let fill = |entries: &mut [f64]| {
                for (slot, jacobian) in slots.into_iter().zip(&equation.jacobian) {
                    let mut end = last_ends[slot];
                    while end != NO_ROW {
                        let column = end as usize / 2;
                        let side = end as usize % 2;
                        let other = &equations[factored[column].0 as usize].jacobian[side];
                        entries[column - first_column] += dot::<D>(jacobian, other);
                        end = earlier_ends[end as usize];
                    }
                }
            };
            if place as usize >= kept {
                matrix.push(first_column, diagonal, fill);
            }
            for (side, slot) in (0..).zip(slots) {
                earlier_ends.push(last_ends[slot]);
                if slot < movable {
                    last_ends[slot] = 2 * place + side;
                    first_rows[slot] = first_rows[slot].min(place);
                }
            }
        }
    }
}

#[inline(always)]
fn coupling<D: Dimension>(a: &[Weighted; 2], b: &[Weighted; 2]) -> f64 {
    dot::<D>(&a[0], &b[0]) + dot::<D>(&a[1], &b[1])
}

/// The multiple of `along` that takes a point within a ball about the origin to its surface.
fn exit_from_ball(from: DVec3, along: DVec3, radius: f64) -> f64 {
    let room = (radius * radius - from.length_squared()).max(0.0);
    let outward = from.dot(along);
    ((outward * outward + along.length_squared() * room).sqrt() - outward) / along.length_squared()
}

/// The impulse within a ball that leaves the least energy of slip, or one just beyond it: (K + μ) λ = b, with μ ≥ 0
/// from Newton's method on 1 / |λ| (Moré and Sorensen 1983). A limb turns far more easily about its length than
/// across it, so a plain step would hardly move the torque that lifts it.
fn within_ball(inverse_mass: DMat3, impulse: DVec3, residual: DVec3, radius: f64) -> DVec3 {
    const NEWTON_STEPS: usize = 5;
    let trace = inverse_mass.x_axis.x + inverse_mass.y_axis.y + inverse_mass.z_axis.z;
    let mut matrix = inverse_mass + DMat3::IDENTITY * (trace * ROUNDING_SHARE * ROUNDING_SHARE);
    let wanted = matrix * impulse - residual;
    for _ in 0..NEWTON_STEPS {
        let inverse = matrix.inverse();
        let impulse = inverse * wanted;
        let excess = impulse.length() / radius - 1.0;
        if excess <= 0.0 {
            return impulse;
        }
        matrix += DMat3::IDENTITY * (excess * impulse.length_squared() / impulse.dot(inverse * impulse));
    }
    matrix.inverse() * wanted
}
