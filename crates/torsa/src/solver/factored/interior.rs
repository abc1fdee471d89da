//! The impulses of a system whose active set will not settle, by a primal-dual interior point method (Mehrotra 1992).
//!
//! Each bound is a [`Cone`], with room x by which the impulses are inside it, and slack z by which the speeds are clear of it.
//! The answer has x · z = 0. An iteration asks only for x · z = μ, which makes the rows soft ones, and goes as far towards that as
//! keeps every x and z inside. μ then shrinks. That takes about a dozen iterations, however many rows change their state.
//!
//! Friction's cone alone would lift a sliding contact at μ |uₜ|. So that speed is added to its normals' bias, from the iterate
//! before (De Saxcé and Feng 1998). Whatever is added, the impulses do no work.

use glam::Vec4Swizzles;

use super::cone::Cone;
use super::row::{Bound, Row};
use super::system::System;
use crate::math::Dimension;
use crate::math::sparse::{Pattern, add_scaled};

const MAX_ITERATIONS: u32 = 36;
/// The fraction of the way to the nearest bound that an iteration goes.
const STEP_FRACTION: f64 = 0.95;
/// The most rows that cones couple: a manifold's four points, and its slipping, twisting and rolling.
const MAX_BLOCK: usize = 9;

/// A row's part in the search.
#[derive(Clone, Copy, Default)]
struct Unknown {
    speed: f64,
    /// What is added to its bias for sliding.
    lift: f64,
    /// By how much speed it would miss its law with no slack and no speed.
    offset: f64,
    /// How the last linear solve would change its impulse and its speed.
    steps: [f64; 2],
    /// Its row of its block's compliance C. Once that is factored as L D Lᵀ, this has L, and D⁻¹ on the diagonal.
    compliance: [f64; MAX_BLOCK],
    /// The first row of its block.
    first: usize,
    /// Whether its impulse is given.
    is_held: bool,
}

/// Working memory.
#[derive(Default)]
pub struct Interior {
    cones: Vec<Cone>,
    unknowns: Vec<Unknown>,
}

/// Replaces each first step with -C⁻¹ times that step.
fn find_impulse_steps(unknowns: &mut [Unknown]) {
    for block in unknowns.chunk_by_mut(|a, b| a.first == b.first) {
        for i in 0..block.len() {
            let earlier: f64 = (0..i).map(|j| block[i].compliance[j] * block[j].steps[0]).sum();
            block[i].steps[0] = -block[i].steps[0] - earlier;
        }
        for i in (0..block.len()).rev() {
            let later: f64 = (i + 1..block.len()).map(|j| block[j].compliance[i] * block[j].steps[0]).sum();
            block[i].steps[0] = block[i].steps[0] * block[i].compliance[i] - later;
        }
    }
}

/// By how much speed a row is clear of needing an impulse, as the solve begins.
fn clearance<D: Dimension>(row: &Row<D>) -> f64 {
    let error = row.state.first_speed + f64::from(row.bias);
    match row.bound {
        Bound::None => -error.abs(),
        Bound::Between(low, _) if low.is_finite() => error,
        Bound::Between(..) => -error,
        Bound::Ball { .. } | Bound::Friction { .. } | Bound::Shared => 0.0,
    }
}

impl Interior {
    pub fn solve<D: Dimension>(
        &mut self,
        system: &mut System<D>,
        pattern: &Pattern,
        revise: &mut impl FnMut(&mut [Row<D>]) -> bool,
    ) {
        self.begin(system, pattern);
        let mut is_solved = false;
        for iteration in 0..MAX_ITERATIONS {
            let is_revised = revise(&mut system.rows);
            // Friction that feeds its own load may have no answer. With the lifts frozen, the problem is convex.
            self.find_offsets(&system.rows, iteration < MAX_ITERATIONS / 4);
            is_solved = self.meets_laws(&system.rows);
            if is_solved && !is_revised {
                break;
            }
            self.factor(system, pattern);
            // A first solve aims for no gap, and shows how far the gap can shrink.
            let reach = self.propose(system, pattern).min(1.0);
            let [gap, least] = [0.0, reach].map(|part| self.cones.iter().map(|it| it.gap_after(part)).sum::<f64>());
            let aim = gap / self.cones.len() as f64 * (least / gap).powi(3);
            self.cones.iter_mut().for_each(|cone| cone.aim_for(aim));
            let fraction = (STEP_FRACTION * self.propose(system, pattern)).min(1.0);
            if !self.unknowns.iter().all(|it| (it.steps[0] * fraction).is_finite()) {
                break;
            }
            self.cones.iter_mut().for_each(|cone| cone.advance(fraction));
            for (row, it) in system.rows.iter_mut().zip(&mut self.unknowns) {
                row.impulse += fraction * it.steps[0];
                it.speed += fraction * it.steps[1];
                row.speed = it.speed as f32;
            }
        }
        if is_solved {
            system.sum_impulses(pattern, |row| row.impulse - row.applied);
            self.clear_open_rows(&mut system.rows);
        } else {
            self.retreat(system, pattern);
        }
        system.is_factored = false;
        system.guess_states();
    }

    /// What is left of the impulse of a row that is clear would count as a touch.
    fn clear_open_rows<D: Dimension>(&self, rows: &mut [Row<D>]) {
        for cone in self.cones.iter().filter(|cone| cone.width_rows.is_empty()) {
            let row = &mut rows[cone.height_rows.start];
            if let Bound::Between(low, high) = row.bound
                && cone.room.w * row.inverse_mass < cone.slack.w.min(row.tolerance.into())
            {
                row.impulse = if cone.weight > 0.0 { low } else { high };
            }
        }
    }

    /// Starts inside every bound, with the slack of the fastest intrusion and the room of the greatest impulse in sight.
    fn begin<D: Dimension>(&mut self, system: &mut System<D>, pattern: &Pattern) {
        // Speeds count in tolerances, so that rows that turn and rows that push compare alike in any unit of length.
        let (mut impulse, mut speed) = (0f64, 0f64);
        for row in system.rows.iter().filter(|row| row.stiffness > 0.0 && row.inverse_mass > 0.0) {
            let (tolerance, mass) = (f64::from(row.tolerance), row.inverse_mass.recip().min(row.stiffness));
            let own = (-clearance(row)).max(tolerance);
            impulse = impulse.max((own * mass + row.applied.abs().max(row.preload.abs())) * tolerance);
            speed = speed.max(own / tolerance);
        }
        let gap = impulse * speed;
        self.cones.clear();
        self.unknowns.clear();
        let mut is_held = true;
        for index in 0..system.rows.len() {
            let radius = system.radius(index);
            let row = &mut system.rows[index];
            let (is_stiff, mut first) = (row.stiffness > 0.0 && row.inverse_mass > 0.0, index);
            match row.bound {
                Bound::None => (row.impulse, is_held) = (row.preload, !is_stiff),
                Bound::Between(low, high) if low < high && is_stiff => {
                    let room =
                        (gap / (clearance(row).max(0.0) + speed * f64::from(row.tolerance))).min(0.5 * (high - low));
                    (row.impulse, is_held) = (if low.is_finite() { low + room } else { high - room }, false);
                    for (sign, bound) in [(1.0, low), (-1.0, high)].into_iter().filter(|it| it.1.is_finite()) {
                        self.cones.push(Cone::new(index..index + 1, sign, 0..0, sign * (row.impulse - bound), gap));
                    }
                }
                Bound::Between(low, high) => (row.impulse, is_held) = (row.preload.max(low).min(high), true),
                Bound::Ball { .. } | Bound::Friction { .. } => {
                    (row.impulse, is_held) = (0.0, !(radius > 0.0 && row.stiffness > 0.0));
                    let (normals, coefficient) = row.bound.normals();
                    if !normals.is_empty() {
                        first = normals.start;
                        self.unknowns[first..].iter_mut().for_each(|it| it.first = first);
                    }
                    let width_rows = index..index + row.bound.rows();
                    self.cones.extend((!is_held).then(|| Cone::new(normals, coefficient, width_rows, radius, gap)));
                }
                Bound::Shared => (row.impulse, first) = (0.0, self.unknowns[index - 1].first),
            }
            self.unknowns.push(Unknown { first, is_held, ..Unknown::default() });
        }
        system.sum_impulses(pattern, |row| row.impulse - row.applied);
        for (row, it) in system.rows.iter_mut().zip(&mut self.unknowns) {
            it.speed = row.state.first_speed + row.gained(&system.changes);
            row.speed = row.state.first_speed as f32;
        }
    }

    fn find_offsets<D: Dimension>(&mut self, rows: &[Row<D>], follows_sliding: bool) {
        let Self { cones, unknowns } = self;
        if follows_sliding {
            unknowns.iter_mut().for_each(|it| it.lift = 0.0);
            for cone in cones {
                let lift = cone.weight * cone.slack.xyz().length();
                unknowns[cone.height_rows.clone()].iter_mut().for_each(|it| it.lift += lift);
            }
        }
        for (row, it) in rows.iter().zip(unknowns) {
            // A controller may have revised its stiffness, as when a tyre takes a load.
            if row.bound == Bound::None {
                it.is_held = row.stiffness == 0.0;
            }
            it.offset = if it.is_held {
                0.0
            } else {
                f64::from(row.bias) + it.lift + (row.impulse - row.preload) / row.stiffness
            };
        }
    }

    /// Whether each row's speed is what its law and its slack say, and each cone has next to no room or no slack.
    fn meets_laws<D: Dimension>(&mut self, rows: &[Row<D>]) -> bool {
        let Self { cones, unknowns } = self;
        let is_complementary = |cone: &Cone| {
            let row = &rows[if cone.width_rows.is_empty() { cone.height_rows.start } else { cone.width_rows.start }];
            let (speed, room) = (f64::from(row.tolerance), cone.room.w);
            // Where rows oppose each other, slack that is left becomes a stress of that slack times their stiffness. That
            // may be a hundredth of a row's impulse, or one that is too small to matter.
            let stress = 0.1 * room + 20.0 * speed / row.inverse_mass;
            cone.gap_after(0.0)
                <= (speed * room).min(stress * stress / row.stiffness) + speed * cone.slack.w / row.inverse_mass
        };
        unknowns.iter_mut().for_each(|it| it.steps[0] = it.speed + it.offset);
        cones.iter().for_each(|cone| cone.scatter(cone.slack, |row, speed| unknowns[row].steps[0] -= speed));
        cones.iter().all(is_complementary)
            && rows.iter().zip(unknowns).all(|(row, it)| it.is_held || it.steps[0].abs() <= row.tolerance.into())
    }

    /// Factors M + Jᵀ C⁻¹ J, where the compliance C is that of the rows' own laws and of their cones' tangents, in series.
    fn factor<D: Dimension>(&mut self, system: &mut System<D>, pattern: &Pattern) {
        let Self { cones, unknowns } = self;
        for (index, (row, it)) in system.rows.iter().zip(unknowns.iter_mut()).enumerate() {
            it.compliance = [0.0; MAX_BLOCK];
            it.compliance[index - it.first] = if it.is_held { f64::INFINITY } else { row.stiffness.recip() };
        }
        for cone in cones {
            cone.linearize();
            for column in cone.height_rows.clone().chain(cone.width_rows.clone()) {
                let (unit, place) = (cone.gather(|row| f64::from(row == column)), column - unknowns[column].first);
                cone.scatter(cone.compliance(unit), |row, entry| unknowns[row].compliance[place] += entry);
            }
        }
        system.matrix.reset(pattern, 1.0);
        for block in unknowns.chunk_by_mut(|a, b| a.first == b.first) {
            let rows = &system.rows[block[0].first..][..block.len()];
            let mut reduced = arrayvec::ArrayVec::<_, MAX_BLOCK>::new();
            for (i, row) in rows.iter().enumerate() {
                let (mut own, mut jacobian) = (block[i].compliance, row.weighted);
                for j in 0..i {
                    let entry = own[j];
                    own[j] *= block[j].compliance[j];
                    (j + 1..i).for_each(|k| own[k] -= entry * block[k].compliance[j]);
                    own[i] -= entry * own[j];
                    let earlier: &[_; 2] = &reduced[j];
                    (0..2).for_each(|side| add_scaled::<D, _>(&mut jacobian[side], &earlier[side], -own[j]));
                }
                // No pivot is truly under the row's own compliance.
                own[i] = own[i].recip().min(row.stiffness).max(0.0);
                block[i].compliance = own;
                reduced.push(jacobian);
                if own[i] > 0.0 {
                    system.matrix.add_row(row.nodes, row.block, &jacobian, own[i]);
                }
            }
        }
        system.matrix.factor(pattern, 1.0);
    }

    /// Solves for the cones' aims. Returns the fraction of the way to that answer at which the first room or slack runs out.
    fn propose<D: Dimension>(&mut self, system: &mut System<D>, pattern: &Pattern) -> f64 {
        let Self { cones, unknowns } = self;
        unknowns.iter_mut().for_each(|it| it.steps[1] = it.speed + it.offset);
        cones.iter().for_each(|cone| cone.scatter(cone.aim, |row, speed| unknowns[row].steps[1] -= speed));
        unknowns.iter_mut().for_each(|it| it.steps[0] = it.steps[1]);
        find_impulse_steps(unknowns);
        let mut steps = unknowns.iter().map(|it| it.steps[0]);
        system.sum_impulses(pattern, |_| steps.next().unwrap_or_default());
        system.matrix.solve(pattern, &mut system.changes);
        for (row, it) in system.rows.iter().zip(unknowns.iter_mut()) {
            let gained = row.gained(&system.changes);
            it.steps = [it.steps[1] + gained, gained];
        }
        find_impulse_steps(unknowns);
        cones.iter_mut().map(|cone| cone.propose(cone.gather(|row| unknowns[row].steps[0]))).fold(0.0, f64::max).recip()
    }

    /// Ends a search that has not converged, whose impulses are within their bounds but may be far too great. The bounded rows are
    /// given the fraction of them that leaves the least energy, and the others are solved for. That is never worse than none.
    fn retreat<D: Dimension>(&mut self, system: &mut System<D>, pattern: &Pattern) {
        for (row, it) in system.rows.iter().zip(&mut self.unknowns) {
            let least = if let Bound::Between(low, high) = row.bound { 0f64.max(low).min(high) } else { 0.0 };
            it.steps = if it.is_held { [row.impulse, 0.0] } else { [least, row.impulse - least] };
        }
        system.is_factored = false;
        let mut slope_at = |fraction: f64| {
            for (row, it) in system.rows.iter_mut().zip(&self.unknowns) {
                _ = if row.bound == Bound::None {
                    row.set_free()
                } else {
                    row.saturate(it.steps[0] + fraction * it.steps[1])
                };
            }
            system.solve_linear(pattern);
            let bounded = system.rows.iter().zip(&self.unknowns).filter(|(row, _)| row.bound != Bound::None);
            bounded.map(|(row, it)| it.steps[1] * f64::from(row.speed + row.bias)).sum::<f64>()
        };
        let (first, last) = (slope_at(0.0), slope_at(1.0));
        if last > 0.0 {
            slope_at(if first < 0.0 { first / (first - last) } else { 0.0 });
        }
    }
}
