//! Every joint is a list of rows, each of which locks, limits, drives or springs one coordinate.

use std::f32::consts::TAU;

use smallvec::SmallVec;

use super::kind::{JointAxis, JointKind};
use super::spring::StoredSpring;
use crate::base::tuning::LARGEST_INPUT;
use crate::math::{Dimension, Linear};

/// A scalar measure of the pose of the second frame, B, in the first, A.
/// Angular axes are numbered as in [`Dimension::Angular`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coordinate {
    /// The translation along an axis of A. For a pulley, it is the length of one side's rope.
    Slide(u8),
    /// The distance between the anchors.
    Distance,
    /// The twist about an axis, with whole turns counted.
    Turn(u8),
    /// A measure that is zero where `Turn` is, but stays well defined for any rotation about the other axes.
    Skew(u8),
    /// The angle between the z axes.
    Swing,
    /// How far B's z leans towards A's y.
    Camber,
    /// The angle of B's z about A's y.
    Steer,
    /// The rotation from a ball motor's target, about an axis of A.
    Aim(u8),
    /// A gear's phase error.
    Gear,
    /// A rack's offset from where its pinion puts it, a pulley's length, or the distance along a path.
    Travel,
}

impl Coordinate {
    #[inline(always)]
    pub fn is_angular(self) -> bool {
        match self {
            Self::Slide(_) | Self::Distance | Self::Travel => false,
            Self::Turn(_) | Self::Skew(_) | Self::Swing | Self::Camber | Self::Steer | Self::Aim(_) | Self::Gear => {
                true
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Lock,
    Spring,
    /// A spring that is slack between two limits.
    SoftLimits,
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
    /// The value of the lock, the target or the limit.
    pub target: f32,
    /// A motor's speed, or a spring's angular frequency.
    pub speed: f32,
    pub max_force: f32,
    pub damping_ratio: f32,
    /// The reference angle. A measured angle is unwrapped to the turn that is nearest to this.
    pub reference: f32,
    /// Whether the reference follows the angle, so that whole turns count.
    pub winds: bool,
    /// The force in the last substep, which warm starts the next step.
    pub force: f32,
    /// A spring's stiffness and damping, in addition to those from its frequency and damping ratio.
    pub stiffness: f32,
    pub damping: f32,
    /// The soft limits, or the hard limits that a motor drives towards, relative to the target.
    pub slack: [f32; 2],
}

impl Role {
    #[inline(always)]
    pub fn is_spring(self) -> bool {
        matches!(self, Self::Spring | Self::SoftLimits)
    }
}

/// Each end of a pulley's rope stops this fraction of its length from its wheel, where the rope would
/// have no direction.
pub const PULLEY_STOP_FRACTION: f32 = 0.005;

/// The number of bits that each role has in a [`RowSet`].
const COORDINATE_SLOTS: u8 = 18;

/// A bit set of the rows that a joint has. The top bit is set for a machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowSet(u128);

impl RowSet {
    pub fn of(rows: &[JointRow], is_machine: bool) -> Self {
        Self(rows.iter().fold(u128::from(is_machine) << (u128::BITS - 1), |bits, row| bits | 1 << row.bit()))
    }

    /// Whether every row is a lock. This is never true of a machine.
    #[inline(always)]
    pub fn has_only_locks(self) -> bool {
        self.0 >> COORDINATE_SLOTS == 0
    }

    /// Whether any row can reach a bound, which a lock or a plain spring cannot.
    pub fn has_bounds(self) -> bool {
        [Role::SoftLimits, Role::Motor, Role::Servo, Role::Lower, Role::Upper].into_iter().any(|role| self.has(role))
    }

    #[inline(always)]
    pub fn has(self, role: Role) -> bool {
        self.0 >> (COORDINATE_SLOTS * role as u8) & ((1 << COORDINATE_SLOTS) - 1) != 0
    }
}

impl JointRow {
    /// The row's bit in a [`RowSet`], which identifies it within its joint.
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
            Coordinate::Gear => 16,
            Coordinate::Travel => 17,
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
        let mut push = |role, mut target: f32, speed: f32, max_force: f32, spring: Option<StoredSpring>| {
            let StoredSpring { damping_ratio, stiffness, damping, .. } = spring.unwrap_or_default();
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
            let has_slack = role == Role::SoftLimits || axis.soft_limits.is_none();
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
                stiffness,
                damping,
                slack: if has_slack {
                    [min, max].map(|end| (end - target).clamp(-LARGEST_INPUT, LARGEST_INPUT))
                } else {
                    [-LARGEST_INPUT, LARGEST_INPUT]
                },
            });
        };
        let soft_limits = axis.soft_limits.filter(|_| axis.limits.is_some());
        if min == max && soft_limits.is_none() {
            return push(Role::Lock, min, 0.0, f32::MAX, None);
        }
        if let Some(spring) = axis.spring {
            let terms = StoredSpring::from(spring.law);
            push(Role::Spring, spring.target, TAU * terms.frequency, f32::MAX, Some(terms));
        }
        if let Some(motor) = axis.motor {
            let role = if motor.target.is_some() { Role::Servo } else { Role::Motor };
            push(role, motor.target.unwrap_or(middle), motor.speed, motor.max_force, None);
        }
        if let Some(spring) = soft_limits {
            // Errors are measured from the target, so the target must be a finite limit.
            let target = if min > -LARGEST_INPUT { min } else { max.min(LARGEST_INPUT) };
            let terms = StoredSpring::from(spring.law);
            return push(Role::SoftLimits, target, TAU * terms.frequency, f32::MAX, Some(terms));
        }
        // A distance cannot fall below zero anyway, and has no direction there.
        if min > if coordinate == Coordinate::Distance { 0.0 } else { -LARGEST_INPUT } {
            push(Role::Lower, min, 0.0, f32::MAX, None);
        }
        if max < LARGEST_INPUT {
            push(Role::Upper, max, 0.0, f32::MAX, None);
        }
    }

    /// Adds the rows of six axes: the translations along x, y and z, and then the rotations about them.
    fn add_axes<D: Dimension>(&mut self, axes: [&JointAxis; 6]) {
        (0..D::AXES).for_each(|i| self.add(Coordinate::Slide(i as u8), axes[i]));
        (0..D::Angular::LEN).for_each(|i| self.add(Coordinate::Turn(i as u8), axes[6 - D::Angular::LEN + i]));
    }
}

impl<D: Dimension> JointKind<D> {
    /// Builds the rows, with locks first and limits last so that limits take priority.
    /// `sprung_mass` is the mass that a wheel bears.
    pub(super) fn rows(&self, sprung_mass: f32) -> SmallVec<[JointRow; 3]> {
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
                let [mut suspension, ref spin, ref steering] = **axes;
                for spring in suspension.spring.iter_mut().chain(&mut suspension.soft_limits) {
                    *spring = spring.bearing(sprung_mass);
                }
                rows.add_axes::<D>([locked, &suspension, locked, free, free, spin]);
                if D::AXES == 3 {
                    rows.add(Coordinate::Camber, locked);
                    rows.add(Coordinate::Steer, steering);
                }
            }
            Self::Gear { .. } => rows.add(Coordinate::Gear, locked),
            Self::RackAndPinion { .. } => rows.add(Coordinate::Travel, locked),
            Self::Pulley { length, .. } => {
                rows.add(Coordinate::Travel, &JointAxis::limited(f32::NEG_INFINITY, *length));
                let stop = JointAxis::limited(PULLEY_STOP_FRACTION * length, f32::INFINITY);
                (0..2).for_each(|side| rows.add(Coordinate::Slide(side), &stop));
            }
            Self::Path { path, travel, aligns } => {
                let turn = if *aligns { locked } else { free };
                rows.add_axes::<D>([free, locked, locked, turn, turn, turn]);
                let mut travel = *travel;
                if !path.is_closed() {
                    let limits = travel.limits.unwrap_or([0.0, path.length()]);
                    travel.limits = Some(limits.map(|limit| limit.clamp(0.0, path.length())));
                }
                rows.add(Coordinate::Travel, &travel);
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
                    let motor =
                        super::JointMotor { target: motor.target.map(|_| 0.0), speed, max_force: motor.max_torque };
                    rows.add(Coordinate::Aim(axis as u8), &JointAxis { motor: Some(motor), ..*free });
                }
            }
        }
        rows.0.sort_by_key(JointRow::bit);
        rows.0
    }
}
