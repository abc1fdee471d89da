//! Every joint is a list of rows, each of which does one thing to one coordinate.

use std::f32::consts::TAU;

use smallvec::SmallVec;

use super::kind::{JointAxis, JointKind};
use crate::base::tuning::LARGEST_INPUT;
use crate::math::{Dimension, Linear};

/// A number that says how the second frame, B, lies in the first, A. Angular axes count as in [`Dimension::Angular`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coordinate {
    /// Along an axis of A.
    Slide(u8),
    /// Between the anchors.
    Distance,
    /// The twist about an axis, with whole turns counted.
    Turn(u8),
    /// Zero where `Turn` is, and unlike it well defined however the other axes are turned.
    Skew(u8),
    /// The angle between the z axes.
    Swing,
    /// How far B's z leans towards A's y.
    Camber,
    /// The angle of B's z about A's y.
    Steer,
    /// The rotation from a ball motor's target, about an axis of A.
    Aim(u8),
}

impl Coordinate {
    #[inline(always)]
    pub fn is_angular(self) -> bool {
        match self {
            Self::Slide(_) | Self::Distance => false,
            Self::Turn(_) | Self::Skew(_) | Self::Swing | Self::Camber | Self::Steer | Self::Aim(_) => true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Lock,
    Spring,
    Motor,
    /// A motor with a target.
    Servo,
    Lower,
    Upper,
}

#[derive(Clone, Copy, Debug)]
pub struct JointRow {
    pub coordinate: Coordinate,
    pub role: Role,
    /// The value that is locked, aimed at or not to be passed.
    pub target: f32,
    /// A motor's speed, or a spring's angular frequency.
    pub speed: f32,
    pub max_force: f32,
    pub damping_ratio: f32,
    /// An angle is taken on whichever turn of the circle is nearest to this.
    pub reference: f32,
    /// Whether the reference follows the angle, so that whole turns count.
    pub winds: bool,
    /// In the last substep. The next step starts from it.
    pub force: f32,
}

impl Role {
    /// Whether a row with this `speed` can put energy into its bodies. A motor that aims to stand still is a brake.
    #[inline(always)]
    pub fn does_work(self, speed: f32) -> bool {
        matches!(self, Self::Spring | Self::Motor | Self::Servo) && speed != 0.0
    }
}

/// The bits that each role has in a [`RowSet`].
const COORDINATE_SLOTS: u8 = 21;

/// Which rows a joint has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowSet(u128);

impl RowSet {
    pub fn of(rows: &[JointRow]) -> Self {
        Self(rows.iter().fold(0, |bits, row| bits | 1 << row.bit()))
    }

    #[inline(always)]
    pub fn has(self, role: Role) -> bool {
        self.0 >> (COORDINATE_SLOTS * role as u8) & ((1 << COORDINATE_SLOTS) - 1) != 0
    }
}

impl JointRow {
    /// Tells the rows of a joint apart.
    pub fn bit(&self) -> u32 {
        let coordinate = match self.coordinate {
            Coordinate::Slide(axis) => axis,
            Coordinate::Turn(axis) => 3 + axis,
            Coordinate::Skew(axis) => 6 + axis,
            Coordinate::Distance => 9,
            Coordinate::Swing => 10,
            Coordinate::Camber => 11,
            Coordinate::Steer => 12,
            Coordinate::Aim(axis) => 13 + axis,
        };
        assert!(coordinate < COORDINATE_SLOTS);
        u32::from(COORDINATE_SLOTS * self.role as u8 + coordinate)
    }

    pub fn inherit(&mut self, before: &Self) {
        self.force = before.force;
        // A new target is approached the shorter way round, unless limits say which way.
        if self.winds && (self.reference != self.target || self.target == before.target || self.role >= Role::Lower) {
            self.reference = before.reference;
        }
    }
}

#[derive(Default)]
struct Rows(SmallVec<[JointRow; 3]>);

impl Rows {
    fn add(&mut self, coordinate: Coordinate, axis: &JointAxis) {
        let [min, max] = axis.limits.unwrap_or([f32::NEG_INFINITY, f32::INFINITY]);
        let is_angle = matches!(coordinate, Coordinate::Turn(_) | Coordinate::Steer);
        let is_narrow = max - min < TAU - 0.5;
        let middle = if max - min < 2.0 * TAU { 0.5 * (min + max) } else { 0f32.clamp(min, max) };
        let mut push = |role, mut target: f32, speed: f32, max_force: f32, damping_ratio| {
            if is_angle && max - min <= TAU && !(min..=max).contains(&target) {
                target -= TAU * ((target - middle) / TAU).round();
            }
            let coordinate = match coordinate {
                Coordinate::Turn(axis) if role == Role::Lock && target == 0.0 => Coordinate::Skew(axis),
                other => other,
            };
            let reference = if axis.limits.is_some() { middle } else { target };
            let speed = speed.min(LARGEST_INPUT);
            let max_force = max_force.min(LARGEST_INPUT);
            let winds = is_angle && !is_narrow;
            self.0.push(JointRow {
                coordinate,
                role,
                target,
                speed,
                max_force,
                damping_ratio,
                reference,
                winds,
                force: 0.0,
            });
        };
        if min == max {
            return push(Role::Lock, min, 0.0, f32::MAX, 0.0);
        }
        if let Some(spring) = axis.spring {
            push(Role::Spring, spring.target, TAU * spring.frequency, f32::MAX, spring.damping_ratio);
        }
        if let Some(motor) = axis.motor {
            let role = if motor.target.is_some() { Role::Servo } else { Role::Motor };
            push(role, motor.target.unwrap_or(middle), motor.speed, motor.max_force, 0.0);
        }
        // A distance cannot fall below zero anyway, and has no direction there.
        if min > if coordinate == Coordinate::Distance { 0.0 } else { -LARGEST_INPUT } {
            push(Role::Lower, min, 0.0, f32::MAX, 0.0);
        }
        if max < LARGEST_INPUT {
            push(Role::Upper, max, 0.0, f32::MAX, 0.0);
        }
    }

    /// From the slides along x, y and z, and the turns about them.
    fn add_axes<D: Dimension>(&mut self, axes: [&JointAxis; 6]) {
        (0..D::AXES).for_each(|i| self.add(Coordinate::Slide(i as u8), axes[i]));
        (0..D::Angular::LEN).for_each(|i| self.add(Coordinate::Turn(i as u8), axes[6 - D::Angular::LEN + i]));
    }
}

impl<D: Dimension> JointKind<D> {
    /// Locks come first and limits last, so that limits have the last word.
    pub(super) fn rows(&self) -> SmallVec<[JointRow; 3]> {
        let mut rows = Rows::default();
        let locked = &JointAxis::LOCKED;
        let free = &JointAxis::FREE;
        match self {
            Self::Fixed => rows.add_axes::<D>([locked; 6]),
            Self::Hinge(turn) => rows.add_axes::<D>([locked, locked, locked, locked, locked, turn]),
            Self::Slider(slide) => rows.add_axes::<D>([slide, locked, locked, locked, locked, locked]),
            Self::Distance(axis) if axis.limits == locked.limits => {
                rows.add_axes::<D>([locked, locked, locked, free, free, free])
            }
            Self::Distance(axis) => rows.add(Coordinate::Distance, axis),
            Self::Generic(axes) => rows.add_axes::<D>(axes.each_ref()),
            Self::Wheel(axes) => {
                let [suspension, spin, steering] = &**axes;
                rows.add_axes::<D>([locked, suspension, locked, free, free, spin]);
                if D::AXES == 3 {
                    rows.add(Coordinate::Camber, locked);
                    rows.add(Coordinate::Steer, steering);
                }
            }
            Self::Ball { max_swing, twist, motor } => {
                let swing = if *max_swing == Some(0.0) { locked } else { free };
                rows.add_axes::<D>([locked, locked, locked, swing, swing, twist]);
                if let Some(max) = max_swing.filter(|&max| D::AXES == 3 && max > 0.0) {
                    rows.add(Coordinate::Swing, &JointAxis { limits: Some([f32::NEG_INFINITY, max]), ..*free });
                }
                for (motor, axis) in motor.iter().flat_map(|motor| (0..D::Angular::LEN).map(move |axis| (motor, axis)))
                {
                    let speed = if motor.target.is_some() { f32::MAX } else { motor.angular_velocity.at(axis) };
                    let motor = super::Motor { target: motor.target.map(|_| 0.0), speed, max_force: motor.max_torque };
                    rows.add(Coordinate::Aim(axis as u8), &JointAxis { motor: Some(motor), ..*free });
                }
            }
        }
        rows.0.sort_by_key(JointRow::bit);
        rows.0
    }
}
