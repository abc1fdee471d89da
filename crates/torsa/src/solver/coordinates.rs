//! The value and the Jacobian of each of a joint's coordinates, in each lane.
//!
//! A and B are the joint's frames, d runs from A's anchor to B's, and q = (v, w) is B's rotation within A.

use crate::math::wide::{Angular, Columns, Motion, Real, Turn, Vector, WideSpace};
use crate::math::{Dimension, Rotation};
use crate::model::Coordinate;

/// Bounds an angle's gradient near the pole where the angle is undefined.
const POLE_FLOOR: f32 = 1e-3;

/// A joint's two frames, along the world's axes.
#[derive(Clone, Copy)]
#[repr(C)] // A bare point constraint does not read the rotations.
pub struct Frames<D: Dimension, L: Real> {
    /// The arms from each body's centre of mass to its anchor.
    pub arms: [Vector<D, L>; 2],
    pub separation: Vector<D, L>,
    pub rotations: [Turn<D, L>; 2],
}

/// A coordinate C and its Jacobian: C' = direction·(v_B - v_A) + jacobian[1]·ω_B - jacobian[0]·ω_A.
#[derive(Clone, Copy)]
pub struct Measure<D: Dimension, L: Real> {
    pub value: L,
    pub direction: Vector<D, L>,
    pub jacobian: [Angular<D, L>; 2],
}

impl<D: Dimension, L: Real> Measure<D, L> {
    /// The Jacobian in two parts, such that C' is the sum of each part times its body's velocity.
    #[inline(always)]
    pub fn by_body(&self) -> [Motion<D, L>; 2] {
        let [first, second] = self.jacobian;
        [Motion { linear: -self.direction, angular: -first }, Motion { linear: self.direction, angular: second }]
    }
}

impl<D: Dimension, L: Real> Frames<D, L> {
    /// Measures one coordinate. `aim` is the target of a ball motor.
    #[inline(always)]
    pub fn measure(&self, zero: L, coordinate: Coordinate, aim: Turn<D, L>) -> Measure<D, L> {
        let direction = match coordinate {
            Coordinate::Slide(axis) => D::Wide::<L>::rotate(self.rotations[0], Columns::unit(zero, axis.into())),
            Coordinate::Distance => {
                self.separation * self.separation.dot(self.separation).square_root().inverse_or_zero()
            }
            _ => {
                let relative = D::Wide::<L>::compose(D::Wide::<L>::inverted(self.rotations[0]), self.rotations[1]);
                let (value, axis) = angular::<D, L>(zero, coordinate, relative, aim);
                let jacobian = [D::Wide::<L>::rotate_angular(self.rotations[0], axis); 2];
                return Measure { value, direction: Columns::repeat(zero), jacobian };
            }
        };
        // A carries the direction with it, so it feels the force at B's anchor.
        let jacobian = [
            D::Wide::<L>::cross(self.arms[0] + self.separation, direction),
            D::Wide::<L>::cross(self.arms[1], direction),
        ];
        Measure { value: direction.dot(self.separation), direction, jacobian }
    }
}

/// An angular coordinate, and the axis in A about which it grows.
#[inline(always)]
fn angular<D: Dimension, L: Real>(
    zero: L,
    coordinate: Coordinate,
    q: Turn<D, L>,
    aim: Turn<D, L>,
) -> (L, Angular<D, L>) {
    let q = if let Coordinate::Aim(_) = coordinate { D::Wide::<L>::compose(q, D::Wide::<L>::inverted(aim)) } else { q };
    if D::AXES == 2 {
        return (q[1].angle_with(q[0]), Columns::unit(zero, 0));
    }
    let v = Angular::<D, L>::from_slice(&[q[0], q[1], q[2]]);
    let w = q[3];
    match coordinate {
        // With ω the relative angular velocity, v' = (w ω + ω × v) / 2 and w' = -ω·v / 2.
        Coordinate::Skew(axis) | Coordinate::Turn(axis) => {
            let unit = Angular::<D, L>::unit(zero, axis.into());
            let part = v.dot(unit);
            let gradient = unit * w + D::Wide::<L>::commutator(v, unit);
            if let Coordinate::Skew(_) = coordinate {
                return (part + part, gradient);
            }
            let inverse = zero.splat(1.0) / (part * part + w * w).max(zero.splat(POLE_FLOOR));
            (part.angle_with(w) * 2.0, (gradient * w + v * part) * inverse)
        }
        Coordinate::Aim(axis) => {
            let unit = Angular::<D, L>::unit(zero, axis.into());
            let sine = v.dot(v).square_root();
            let angle = sine.angle_with(w.max(-w)) * w.select_lt(zero, zero.splat(-2.0), zero.splat(2.0));
            (v.dot(unit) * angle * sine.inverse_or_zero(), unit)
        }
        _ => {
            // B's z, seen from A, moves at ω × z, so a function of it grows about z × its gradient.
            let z = D::Wide::<L>::rotate_angular(q, Columns::unit(zero, 2));
            let (value, gradient) = match coordinate {
                Coordinate::Camber => (z[1], [zero, zero.splat(1.0), zero]),
                Coordinate::Steer => {
                    let inverse = zero.splat(1.0) / (z[0] * z[0] + z[2] * z[2]).max(zero.splat(POLE_FLOOR));
                    (z[0].angle_with(z[2]), [z[2] * inverse, zero, -z[0] * inverse])
                }
                _ => {
                    let sine = (z[0] * z[0] + z[1] * z[1]).square_root();
                    (sine.angle_with(z[2]), [zero, zero, -sine.inverse_or_zero()])
                }
            };
            (value, D::Wide::<L>::commutator(z, Columns::from_slice(&gradient)))
        }
    }
}

#[inline(always)]
pub fn single_vector<D: Dimension>(vector: D::Vector) -> Vector<D, f32> {
    Columns::splat(0.0, vector)
}

#[inline(always)]
pub fn single_turn<D: Dimension>(rotation: D::Rotation) -> Turn<D, f32> {
    Columns::splat_turn(0.0, rotation.parts())
}
