//! The value and the Jacobian of a machine's coordinates.

use crate::math::{Dimension, Linear, PrecisePoint, Rotation, Spatial, invert_or_zero};
use crate::model::{Body, Coordinate, Joint, JointKind, JointRow, Machine, Moved, PathPlace};
use crate::solver::coordinates::{Frames, single_turn, single_vector};

/// A coordinate C and its Jacobian. C' is the sum of each part of the Jacobian times its body's velocity.
pub type Measured<D> = (f32, [Spatial<D>; 2]);

/// A machine, part of the way through a step.
pub enum PlacedMachine<D: Dimension> {
    /// A machine with one coordinate, such as a gear.
    Single(Measured<D>),
    Pulley {
        /// The vectors from each wheel to its anchor, and from each body's centre of mass to its anchor.
        ropes: [D::Vector; 2],
        arms: [D::Vector; 2],
        /// The distance from each wheel to where its body's centre of mass began the step, and how much longer its rope
        /// is, in m.
        lengths: [[f32; 2]; 2],
        ratio: f32,
    },
    Path {
        frames: Frames<D, f32>,
        place: PathPlace<D>,
        /// The length of the path, in m, if it is closed.
        lap: Option<f32>,
    },
}

impl<D: Dimension> PlacedMachine<D> {
    /// Places a machine whose bodies have `moved`. `bodies` are as they were when the step began.
    #[inline(never)]
    pub fn new(joint: &Joint<D>, bodies: [&Body<D>; 2], moved: &[Moved<D>; 2]) -> Self {
        let arms = [0, 1].map(|side| moved[side].arm(bodies[side], joint.options.frames[side].position));
        match (joint.machine.as_deref(), &joint.options.kind) {
            (Some(Machine::Gear(gear)), _) => Self::Single(gear.measure(bodies, moved)),
            (_, &JointKind::Pulley { wheels, ratio, .. }) => {
                let ropes = joint.ropes(wheels, bodies, moved);
                let lengths = [0, 1].map(|side| {
                    let far = bodies[side].center - PrecisePoint::new(wheels[side]);
                    let near = moved[side].motion.linear + arms[side];
                    let gain = near.dot(far + ropes[side]) * invert_or_zero(far.length() + ropes[side].length());
                    [far.length(), gain]
                });
                Self::Pulley { ropes, arms, lengths, ratio }
            }
            // A path joint is a slider whose first frame is at the nearest place on the path.
            (_, JointKind::Path { path, .. }) => {
                let place = joint.place_on(path, bodies, moved);
                let apart = (bodies[1].center - bodies[0].center) + (moved[1].motion - moved[0].motion).linear;
                let own = moved[1].rotation.compose(joint.options.frames[1].rotation);
                let frames = Frames {
                    arms: [apart + arms[1] - place.separation, arms[1]].map(single_vector::<D>),
                    separation: single_vector::<D>(place.separation),
                    rotations: [place.rotation, own].map(single_turn::<D>),
                };
                Self::Path { frames, place, lap: path.is_closed().then(|| path.length()) }
            }
            _ => Self::Single((0.0, [Spatial::ZERO; 2])),
        }
    }

    /// Returns a row's coordinate less its target, and its Jacobian.
    #[inline(never)]
    pub fn measure(&self, row: &JointRow) -> Measured<D> {
        let (frames, place, lap) = match self {
            Self::Single((value, jacobian)) => return (value - row.target, *jacobian),
            Self::Pulley { ropes, arms, lengths, ratio } => {
                let weights = match row.coordinate {
                    Coordinate::Slide(side) => [0, 1].map(|own| f32::from(own == side)),
                    _ => [1.0, *ratio],
                };
                let pull = |side: usize| Spatial::acting_at(arms[side], ropes[side].direction().unwrap_or_default());
                // The target is taken off first, or the rounding of a long rope's length would shake its tension.
                let [far, gain] = [0, 1].map(|part| weights[0] * lengths[0][part] + weights[1] * lengths[1][part]);
                return ((far - row.target) + gain, [0, 1].map(|side| pull(side) * weights[side]));
            }
            Self::Path { frames, place, lap } => (frames, place, lap),
        };
        let of_frames = |coordinate| {
            let measure = frames.measure(0.0, coordinate, single_turn::<D>(D::Rotation::NONE));
            (measure.value, measure.by_body().map(|part| part.lane(0)))
        };
        let (_, along) = of_frames(Coordinate::Slide(0));
        if row.coordinate == Coordinate::Travel {
            let laps = lap.map_or(0.0, |lap| lap * ((place.distance - row.reference) / lap).round());
            return (place.distance - laps - row.target, along);
        }
        // The first frame turns as the anchor travels.
        let (value, jacobian) = of_frames(row.coordinate);
        let turning = if row.coordinate.is_angular() { jacobian[1].angular.dot(place.curvature) } else { 0.0 };
        (value - row.target, [0, 1].map(|side| jacobian[side] - along[side] * turning))
    }
}
