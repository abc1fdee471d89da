//! A step of as many chains as there are lanes, by RATTLE.
//!
//! Pin k holds link k to link k + 1, so the matrix of the pins is block tridiagonal. It is factored as L S Lᵀ, with
//! S_k = K_k - E_k S_(k-1)⁻¹ E_kᵀ, where E_k couples pin k to the one before through the link that they share.

use super::link::Link;
use crate::math::Dimension;
use crate::math::wide::{Columns, Lanes, Motion, Vector, WideSpace};
use crate::solver::direct::Tolerances;
use crate::solver::direct::substep::{AIMED_MISS, ALLOWED_MISS, MAX_CORRECTIONS};
use crate::solver::factors::Factors;

/// A pivot that is a smaller share of its diagonal is mostly rounding. Its row gets no impulse.
const LEAST_PIVOT_SHARE: f32 = 1e-5;

/// A joint that only keeps its anchors together.
#[derive(Clone, Copy)]
pub struct Pin<D: Dimension, L: Lanes> {
    /// 1, or 0 past the end of a lane's chain.
    pub is_present: L,
    /// From each link's centre of mass to its anchor, along its principal axes.
    pub own_arms: [Vector<D, L>; 2],
    /// From the first link's centre of mass to the second's, when the step began.
    pub offset: Vector<D, L>,
    /// N, on the second link, in the last substep.
    pub force: Vector<D, L>,
    /// Along the world's axes.
    arms: [Vector<D, L>; 2],
    /// In this substep so far.
    impulse: Vector<D, L>,
    /// The speed that the next solve is to take away, and then its working memory.
    residual: Vector<D, L>,
    pivot: Factors<D, L>,
    /// The rows of E_k S_(k-1)⁻¹.
    shares: [Vector<D, L>; 3],
}

impl<D: Dimension, L: Lanes> Pin<D, L> {
    #[inline(always)]
    pub fn blank(zero: L) -> Self {
        let vector = Columns::repeat(zero);
        Self {
            is_present: zero,
            own_arms: [vector; 2],
            offset: vector,
            force: vector,
            arms: [vector; 2],
            impulse: vector,
            residual: vector,
            pivot: Factors::zeroed(zero),
            shares: [vector; 3],
        }
    }
}

#[inline(always)]
fn at_arm<D: Dimension, L: Lanes>(motion: &Motion<D, L>, arm: Vector<D, L>) -> Vector<D, L> {
    motion.linear + D::Wide::<L>::swing(motion.angular, arm)
}

/// It has one more link than pins.
pub struct ChainBatch<D: Dimension, L: Lanes> {
    pub links: Vec<Link<D, L>>,
    pub pins: Vec<Pin<D, L>>,
}

impl<D: Dimension, L: Lanes> ChainBatch<D, L> {
    /// Returns 1 in each lane whose pins did not hold.
    #[inline(always)]
    pub fn advance(&mut self, zero: L, substeps: u32, h: f32, tolerances: Tolerances) -> L {
        let mut has_failed = zero;
        for link in &mut self.links {
            link.find_inertia(zero);
        }
        self.factor(zero);
        for _ in 0..substeps {
            for pin in &mut self.pins {
                pin.impulse = pin.force * zero.filled(0.5 * h);
            }
            self.kick();
            let miss = self.correct::<true>(zero, h, AIMED_MISS * tolerances.touch / h);
            has_failed = miss.if_below(zero.filled(ALLOWED_MISS * tolerances.touch / h), has_failed, zero.filled(1.0));

            self.stiffen(h);
            for link in &mut self.links {
                link.advance(zero, h);
            }
            self.factor(zero);
            self.kick();
            for pin in &mut self.pins {
                pin.impulse = pin.impulse + pin.impulse;
            }
            let speed = self.correct::<false>(zero, h, tolerances.speed);
            has_failed = speed.if_below(zero.filled(tolerances.speed), has_failed, zero.filled(1.0));
            for pin in &mut self.pins {
                pin.force = pin.impulse * zero.filled(1.0 / h);
            }
        }
        has_failed
    }

    /// Half a substep of the forces, and the pins' impulses as a first guess.
    #[inline(always)]
    fn kick(&mut self) {
        for link in &mut self.links {
            link.kick();
        }
        for (k, pin) in self.pins.iter().enumerate() {
            self.links[k].push(pin.arms[0], -pin.impulse);
            self.links[k + 1].push(pin.arms[1], pin.impulse);
        }
    }

    /// Solves until the anchors meet after a move of `h` or, without `MOVES`, until their speeds agree. Each lane stops
    /// once its worst speed is under `aim`, whatever the others do. Returns that speed.
    #[inline(always)]
    fn correct<const MOVES: bool>(&mut self, zero: L, h: f32, aim: f32) -> L {
        let mut round = 0;
        loop {
            let worst = if MOVES { self.find_misses(zero, h) } else { self.find_speeds(zero) };
            let is_due = worst.if_below(zero.filled(if round == 0 { 0.0 } else { aim }), zero, zero.filled(1.0));
            if round == MAX_CORRECTIONS || (0..L::COUNT).all(|lane| is_due[lane] == 0.0) {
                return worst;
            }
            self.solve(zero, is_due);
            round += 1;
        }
    }

    #[inline(always)]
    fn find_misses(&mut self, zero: L, h: f32) -> L {
        for link in &mut self.links {
            link.look_ahead(zero, zero.filled(h));
        }
        let mut worst = zero;
        for (k, pin) in self.pins.iter_mut().enumerate() {
            let (a, b) = (&self.links[k].ahead, &self.links[k + 1].ahead);
            let arms = D::Wide::<L>::rotate(b.frame, pin.own_arms[1]) - D::Wide::<L>::rotate(a.frame, pin.own_arms[0]);
            pin.residual = ((pin.offset + arms) + (b.motion.linear - a.motion.linear)) * (pin.is_present * (1.0 / h));
            worst = worst.at_least(pin.residual.dot(pin.residual));
        }
        worst.square_root()
    }

    #[inline(always)]
    fn find_speeds(&mut self, zero: L) -> L {
        let mut worst = zero;
        for (k, pin) in self.pins.iter_mut().enumerate() {
            let (a, b) = (&self.links[k].velocity, &self.links[k + 1].velocity);
            pin.residual = (at_arm(b, pin.arms[1]) - at_arm(a, pin.arms[0])) * pin.is_present;
            worst = worst.at_least(pin.residual.dot(pin.residual));
        }
        worst.square_root()
    }

    /// Places the pins where the links are now, and factors their matrix.
    #[inline(always)]
    fn factor(&mut self, zero: L) {
        let blank = Vector::<D, L>::repeat(zero);
        let (mut last_pivot, mut last_arm) = (Factors::<D, L>::zeroed(zero), blank);
        for (k, pin) in self.pins.iter_mut().enumerate() {
            let (a, b) = (&self.links[k], &self.links[k + 1]);
            pin.arms = [
                D::Wide::<L>::rotate(a.now.frame, pin.own_arms[0]),
                D::Wide::<L>::rotate(b.now.frame, pin.own_arms[1]),
            ];
            let (mut columns, mut couplings, mut floors) = ([blank; 3], [blank; 3], [zero; 3]);
            for i in 0..D::AXES {
                let unit = Vector::<D, L>::unit(zero, i) * pin.is_present;
                let of_a = a.response(pin.arms[0], unit);
                columns[i] = at_arm(&of_a, pin.arms[0]) + at_arm(&b.response(pin.arms[1], unit), pin.arms[1]);
                floors[i] = columns[i][i] * LEAST_PIVOT_SHARE;
                couplings[i] = -at_arm(&of_a, last_arm);
                pin.shares[i] = last_pivot.solve(couplings[i]);
            }
            for i in 0..D::AXES {
                for j in 0..D::AXES {
                    columns[i][j] -= pin.shares[i].dot(couplings[j]);
                }
            }
            pin.pivot = Factors::of::<true>(zero, columns, floors);
            (last_pivot, last_arm) = (pin.pivot, pin.arms[1]);
        }
    }

    /// Applies the impulses that take the residuals away, in the lanes where `is_due` is 1.
    #[inline(always)]
    fn solve(&mut self, zero: L, is_due: L) {
        let mut carried = Vector::<D, L>::repeat(zero);
        for pin in &mut self.pins {
            pin.residual = pin.residual * is_due;
            for i in 0..D::AXES {
                pin.residual[i] -= pin.shares[i].dot(carried);
            }
            carried = pin.residual;
        }
        carried = Columns::repeat(zero);
        for (k, pin) in self.pins.iter_mut().enumerate().rev() {
            let excess = pin.pivot.solve(pin.residual) - carried;
            carried = pin.shares[0] * excess[0];
            for i in 1..D::AXES {
                carried += pin.shares[i] * excess[i];
            }
            pin.impulse -= excess;
            self.links[k].push(pin.arms[0], excess);
            self.links[k + 1].push(pin.arms[1], -excess);
        }
    }

    /// Where one link is immovable the other swings about the anchor, as slowly as a pendulum does.
    #[inline(always)]
    fn stiffen(&mut self, h: f32) {
        for (k, pin) in self.pins.iter().enumerate() {
            let is_between_movables = self.links[k].is_movable * self.links[k + 1].is_movable;
            let force = pin.impulse.dot(pin.impulse).square_root() * is_between_movables * (2.0 / h);
            for side in 0..2 {
                self.links[k + side].geometric_stiffness += force * pin.arms[side].dot(pin.arms[side]).square_root();
            }
        }
    }
}
