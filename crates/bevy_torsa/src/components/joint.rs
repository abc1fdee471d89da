//! Joints between bodies.

use bevy::prelude::*;
use torsa::{JointAxis, JointKind, JointMotor, JointOptions, JointSpring, Pose, Rotation};

use super::internal::JointComponent;
#[cfg(feature = "2d")]
use crate::JointKind2d;
#[cfg(feature = "3d")]
use crate::{BallMotor3d, JointKind3d};

use crate::Space;

/// The number of segments into which a curve is sampled.
const CURVE_SAMPLES: u16 = 512;
/// A curve is closed if its ends are nearer than this fraction of its length.
const CLOSING_FRACTION: f32 = 1e-4;

/// The positions of a joint's anchors, or the rotations of its frames.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub enum JointPlacement<T> {
    /// One value in the first body's local frame, and one in the second's.
    Local([T; 2]),
    /// One value in world space, for both bodies. It is converted to `Local` from the bodies' poses when the joint
    /// takes effect.
    World(T),
}

/// What a joint carries from one step to the next. The plugin keeps it current, and you may write it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Default)]
#[non_exhaustive]
pub struct JointState {
    /// The number of whole turns of a hinge or a wheel. The total angle is 2π times this, plus its
    /// [position](crate::Physics::joint_position). The joint's limits and spring count from the value that is written.
    pub turns: Option<i32>,
}

macro_rules! joint {
    ($dimension:ty, $vector:ty, $angular:ty, $rot:ty, $name:ident, $kind:ident) => {
        /// Joins two bodies, or the world and a body. Spawn it as an entity of its own.
        ///
        /// The joint waits until both bodies exist. By default it is anchored at the second body's origin, or for a
        /// rod, a rope, a spring, a pulley or a path at each body's own origin, and the bodies' current rotations count
        /// as zero angle.
        ///
        /// ```
        /// # use bevy::prelude::*;
        /// # use bevy_torsa::prelude::*;
        /// fn setup(mut commands: Commands) {
        ///     let door = commands.spawn((RigidBody3d::Dynamic, Collider3d::cuboid(1.0, 2.0, 0.1))).id();
        ///     commands.spawn(Joint3d::hinge(None, door, Vec3::Y).at(Vec3::X * -0.5).with_limits(0.0, 1.5));
        /// }
        /// # bevy::ecs::system::assert_is_system(setup);
        /// ```
        #[derive(Component, Clone, Debug, PartialEq, Reflect)]
        #[type_path = "bevy_torsa"]
        #[reflect(Component, Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            /// The first body, or `None` for the world.
            #[entities]
            pub first: Option<Entity>,
            /// The body whose motion relative to the first the joint measures.
            #[entities]
            pub second: Entity,
            /// The kind of joint, which sets its degrees of freedom.
            pub kind: $kind,
            /// The anchors, in m. `None` is the second body's origin, wherever that is when the joint takes effect.
            pub anchors: Option<JointPlacement<$vector>>,
            /// The rotations of the joint's frames.
            pub rotations: JointPlacement<$rot>,
            /// Whether the two bodies collide with each other. By default they do not.
            pub bodies_collide: bool,
            /// The force above which the joint breaks, in N.
            pub break_force: f32,
            /// The torque above which the joint breaks, in N m.
            pub break_torque: f32,
            /// The state that the plugin keeps up to date. The other fields are settings.
            #[reflect(default)]
            pub state: JointState,
            /// The name of a setting that the joint was given, but that its kind does not support.
            #[reflect(ignore, clone)]
            misplaced: Option<&'static str>,
        }

        impl $name {
            /// A joint of any kind. `first` is an entity, or `None` for the world.
            pub fn new(first: impl Into<Option<Entity>>, second: Entity, kind: $kind) -> Self {
                let is_apart = matches!(kind, $kind::Distance(_) | $kind::Pulley { .. } | $kind::Path { .. });
                let anchors = is_apart.then_some(JointPlacement::Local([<$vector>::ZERO; 2]));
                Self {
                    first: first.into(),
                    second,
                    kind,
                    anchors,
                    rotations: JointPlacement::World(<$rot>::IDENTITY),
                    bodies_collide: false,
                    break_force: f32::INFINITY,
                    break_torque: f32::INFINITY,
                    state: default(),
misplaced: None,
                }
            }

            /// Welds the bodies together as they are.
            pub fn fixed(first: impl Into<Option<Entity>>, second: Entity) -> Self {
                Self::new(first, second, $kind::Fixed)
            }

            /// Lets the second body slide along a world direction.
            pub fn slider(first: impl Into<Option<Entity>>, second: Entity, direction: $vector) -> Self {
                Self::new(first, second, $kind::Slider(JointAxis::FREE)).with_axis(<$vector>::X, direction)
            }

            /// Keeps the anchors exactly `length` metres apart.
            pub fn rod(first: impl Into<Option<Entity>>, second: Entity, length: f32) -> Self {
                Self::new(first, second, $kind::Distance(JointAxis::limited(length, length)))
            }

            /// Keeps the anchors at most `length` metres apart.
            pub fn rope(first: impl Into<Option<Entity>>, second: Entity, length: f32) -> Self {
                Self::new(first, second, $kind::Distance(JointAxis::limited(0.0, length)))
            }

            /// Pulls the anchors towards the spring's rest length, which is zero unless [`JointSpring::towards`] gives one.
            pub fn spring(first: impl Into<Option<Entity>>, second: Entity, spring: JointSpring) -> Self {
                Self::new(first, second, $kind::Distance(JointAxis::FREE.with_spring(spring)))
            }

            /// Makes the second body turn `ratio` times for each turn of the first. Each body must have a hinge.
            pub fn gear(first: Entity, second: Entity, ratio: f32) -> Self {
                Self::new(first, second, $kind::Gear { ratio })
            }

            /// Makes a rack, on a slider, move `radius` metres for each radian of a pinion, on a hinge.
            pub fn rack_and_pinion(pinion: Entity, rack: Entity, radius: f32) -> Self {
                Self::new(pinion, rack, $kind::RackAndPinion { radius })
            }

            /// Hangs two bodies on one taut rope, over a world point for each. They still collide.
            pub fn pulley(first: Entity, second: Entity, wheels: [$vector; 2]) -> Self {
                Self::new(first, second, $kind::Pulley { wheels, ratio: 1.0, length: None }).with_collisions()
            }

            /// Makes the second body follow a curve in the first's frame, starting at the nearest point and rotating
            /// with the curve.
            ///
            /// The curve is sampled at 513 points, evenly over its domain, and is a loop if its ends meet.
            pub fn path(first: impl Into<Option<Entity>>, second: Entity, curve: &impl Curve<$vector>) -> Self {
                let domain = curve.domain();
                let sample = |index| domain.start() + domain.length() * (f32::from(index) / f32::from(CURVE_SAMPLES));
                let samples = (0..=CURVE_SAMPLES).take_while(|_| domain.is_bounded());
                let mut points: Vec<_> = samples.map(|index| curve.sample_clamped(sample(index))).collect();
                let length: f32 = points.windows(2).map(|ends| ends[0].distance(ends[1])).sum();
                let is_closed = matches!(points[..], [start, .., end] if start.distance(end) < CLOSING_FRACTION * length);
                points.truncate(points.len() - usize::from(is_closed));
                Self::new(first, second, $kind::Path { points, is_closed, travel: JointAxis::FREE, aligns: true })
            }

            /// Puts both anchors at one world point. A rod, a rope or a spring that has a length runs from that point to the second
            /// body's origin.
            pub fn at(self, point: $vector) -> Self {
                Self { anchors: Some(JointPlacement::World(point)), ..self }
            }

            /// Sets an anchor in each body's local frame, in m. Each anchor scales with its body's `Transform`.
            pub fn with_anchors(self, on_first: $vector, on_second: $vector) -> Self {
                Self { anchors: Some(JointPlacement::Local([on_first, on_second])), ..self }
            }

            /// Sets limits on the [main axis](Self::axis_mut), in m or rad.
            pub fn with_limits(mut self, min: f32, max: f32) -> Self {
                self.edit_axis("limits", |axis| axis.limits = Some([min, max]));
                self
            }

            /// Sets soft limits on the [main axis](Self::axis_mut), which give way as a spring does.
            pub fn with_soft_limits(mut self, min: f32, max: f32, spring: JointSpring) -> Self {
                self.edit_axis("limits", |axis| axis.soft_limits = Some(spring));
                self.with_limits(min, max)
            }

            /// Sets a motor on the [main axis](Self::axis_mut).
            pub fn with_motor(mut self, motor: JointMotor) -> Self {
                self.set_motor(motor);
                self
            }

            /// Sets a spring on the [main axis](Self::axis_mut).
            pub fn with_spring(mut self, spring: JointSpring) -> Self {
                self.edit_axis("spring", |axis| axis.spring = Some(spring));
                self
            }

            /// Lets the two bodies collide with each other.
            pub fn with_collisions(self) -> Self {
                Self { bodies_collide: true, ..self }
            }

            /// Makes the joint break above a force, in N, or a torque, in N m.
            pub fn breaking_above(self, force: f32, torque: f32) -> Self {
                Self { break_force: force, break_torque: torque, ..self }
            }

            /// Sets or removes the motor on the [main axis](Self::axis_mut).
            pub fn set_motor(&mut self, motor: impl Into<Option<JointMotor>>) {
                match motor.into() {
                    Some(motor) => self.edit_axis("motor", |axis| axis.motor = Some(motor)),
                    None => self.axis_mut().into_iter().for_each(|axis| axis.motor = None),
                }
            }

            /// The joint's main axis: its only free axis, a wheel's spin, a ball joint's twist or the travel along a
            /// path. The other kinds have none, and limits, a motor or a spring given to them are listed in
            /// [`PhysicsProblems`](crate::PhysicsProblems).
            pub fn axis_mut(&mut self) -> Option<&mut JointAxis> {
                self.kind.axis_mut()
            }

            fn edit_axis(&mut self, setting: &'static str, edit: impl FnOnce(&mut JointAxis)) {
                self.misplaced = self.axis_mut().map(edit).map_or(Some(setting), |()| self.misplaced);
            }

            /// Aligns the frames' axis `own` with a world direction. A zero direction gives a rotation that is reported
            /// as invalid.
            fn with_axis(self, own: $vector, direction: $vector) -> Self {
                let turn = <$dimension as torsa::Dimension>::Rotation::between(own, direction / direction.length());
                Self { rotations: JointPlacement::World(<$dimension>::from_engine(turn)), ..self }
            }
        }

        impl JointComponent<$dimension> for $name {
            fn bodies(&self) -> (Option<Entity>, Entity) {
                (self.first, self.second)
            }

            fn is_settled(&self) -> bool {
                matches!((self.anchors, self.rotations), (Some(JointPlacement::Local(_)), JointPlacement::Local(_)))
                    && !matches!(self.kind, $kind::Pulley { length: None, .. })
            }

            fn misplaced_setting(&self) -> Option<&'static str> {
                self.misplaced
            }

            fn is_gear(&self) -> bool {
                matches!(self.kind, $kind::Gear { .. } | $kind::RackAndPinion { .. })
            }

            fn shift(&mut self, moved: impl Fn($vector) -> $vector, anchor: Option<$vector>) {
                match &mut self.anchors {
                    Some(JointPlacement::World(point)) => *point = moved(*point),
                    Some(JointPlacement::Local([point, _])) if self.first.is_none() => {
                        *point = anchor.unwrap_or(moved(*point));
                    }
                    _ => {}
                }
                if let $kind::Pulley { wheels, .. } = &mut self.kind {
                    *wheels = wheels.map(moved);
                }
            }

            fn turns_mut(&mut self) -> &mut Option<i32> {
                &mut self.state.turns
            }

            fn anchor_at_second(&mut self, on_first: $vector) {
                self.anchors.get_or_insert(JointPlacement::Local([on_first, <$vector>::ZERO]));
            }

            fn settle(&mut self, bodies: [(Pose<$dimension>, $vector); 2]) {
                if let JointPlacement::World(point) =
                    self.anchors.unwrap_or(JointPlacement::World(bodies[1].0.position))
                {
                    self.anchors = Some(JointPlacement::Local(
                        bodies.map(|(pose, scale)| pose.inverse_transform_point(point) / scale),
                    ));
                    if let (Some(JointPlacement::Local([_, second])), $kind::Distance(axis)) = (&mut self.anchors, &self.kind)
                        && (axis.limits.is_some_and(|[_, max]| max > 0.0) || axis.spring.is_some_and(|it| it.target > 0.0))
                    {
                        *second = <$vector>::ZERO;
                    }
                }
                let Some(JointPlacement::Local(anchors)) = self.anchors else { return };
                let ends = [0, 1].map(|side| bodies[side].0.transform_point(anchors[side] * bodies[side].1));
                if let $kind::Pulley { wheels, ratio, length } = &mut self.kind {
                    length.get_or_insert(ends[0].distance(wheels[0]) + *ratio * ends[1].distance(wheels[1]));
                }
                if let JointPlacement::World(_) = self.rotations
                    && let JointKind::Path { path, .. } = self.kind.to_engine(bodies[0].1, None)
                {
                    // The second body keeps the rotation that it has within the path's frame.
                    let frame = Pose::<$dimension>::new(ends[0], bodies[0].0.rotation);
                    let place = frame * path.pose_at(path.distance_along(frame.inverse_transform_point(ends[1])));
                    let own = <$dimension>::from_engine(bodies[1].0.rotation.inverted().compose(place.rotation));
                    self.rotations = JointPlacement::Local([<$rot>::IDENTITY, own]);
                }
                if let JointPlacement::World(rotation) = self.rotations {
                    let local =
                        |pose: Pose<$dimension>| pose.rotation.inverted().compose(<$dimension>::to_engine(rotation));
                    self.rotations =
                        JointPlacement::Local(bodies.map(|(pose, _)| <$dimension>::from_engine(local(pose))));
                }
            }

            fn options(&self, scales: [$vector; 2], old: Option<&JointKind<$dimension>>) -> JointOptions<$dimension> {
                let mut frames = [Pose::IDENTITY; 2];
                if let (Some(JointPlacement::Local(anchors)), JointPlacement::Local(rotations)) =
                    (self.anchors, self.rotations)
                {
                    frames = [0, 1]
                        .map(|side| Pose::new(anchors[side] * scales[side], <$dimension>::to_engine(rotations[side])));
                }
                let mut options = JointOptions::new(self.kind.to_engine(scales[0], old), frames);
                options.bodies_collide = self.bodies_collide;
                options.break_force = self.break_force;
                options.break_torque = self.break_torque;
                options
            }

            fn from_options((first, second): (Option<Entity>, Entity), options: &JointOptions<$dimension>) -> Self {
                let JointOptions { frames, bodies_collide, break_force, break_torque, .. } = *options;
                let anchors = Some(JointPlacement::Local(frames.map(|frame| frame.position)));
                let rotations = JointPlacement::Local(frames.map(|frame| <$dimension>::from_engine(frame.rotation)));
                Self {
                    first,
                    second,
                    kind: $kind::from_engine(&options.kind),
                    anchors,
                    rotations,
                    bodies_collide,
                    break_force,
                    break_torque,
                    state: default(),
misplaced: None,
                }
            }
        }
    };
}

for_both!(joint, 2d: [Joint2d, JointKind2d], 3d: [Joint3d, JointKind3d]);

#[cfg(feature = "2d")]
impl Joint2d {
    /// Lets the second body turn about the anchor.
    pub fn hinge(first: impl Into<Option<Entity>>, second: Entity) -> Self {
        Self::new(first, second, JointKind2d::Hinge(JointAxis::FREE))
    }

    /// Holds a wheel where it is on a chassis, on a sprung strut along the world's y.
    pub fn wheel(chassis: Entity, wheel: Entity, suspension: JointSpring) -> Self {
        Self::new(
            chassis,
            wheel,
            JointKind2d::Wheel { suspension: JointAxis::FREE.with_spring(suspension), spin: JointAxis::FREE },
        )
    }
}

#[cfg(feature = "3d")]
impl Joint3d {
    /// Lets the second body turn about a world direction through the anchor.
    pub fn hinge(first: impl Into<Option<Entity>>, second: Entity, axis: Vec3) -> Self {
        Self::new(first, second, JointKind3d::Hinge(JointAxis::FREE)).with_axis(Vec3::Z, axis)
    }

    /// Lets the second body rotate freely about the anchor.
    pub fn ball(first: impl Into<Option<Entity>>, second: Entity) -> Self {
        Self::new(first, second, JointKind3d::Ball { max_swing: None, twist: JointAxis::FREE, motor: None })
    }

    /// A ball joint that swings at most `max_swing` radians from a world direction. Its main axis twists about that.
    pub fn cone(first: impl Into<Option<Entity>>, second: Entity, axis: Vec3, max_swing: f32) -> Self {
        let kind = JointKind3d::Ball { max_swing: Some(max_swing), twist: JointAxis::FREE, motor: None };
        Self::new(first, second, kind).with_axis(Vec3::Z, axis)
    }

    /// Gives a ball joint a motor that acts about any axis. [`with_motor`](Self::with_motor) drives only the twist.
    pub fn with_ball_motor(mut self, motor: BallMotor3d) -> Self {
        self.set_ball_motor(motor);
        self
    }

    /// Sets or removes a ball joint's motor.
    pub fn set_ball_motor(&mut self, motor: impl Into<Option<BallMotor3d>>) {
        match &mut self.kind {
            JointKind3d::Ball { motor: own, .. } => *own = motor.into(),
            _ => self.misplaced = motor.into().map(|_| "ball motor").or(self.misplaced),
        }
    }

    /// Holds a wheel where it is on a chassis, on a sprung strut along the world's y, with its steering locked. `axle`
    /// is a horizontal direction in the world.
    pub fn wheel(chassis: Entity, wheel: Entity, axle: Vec3, suspension: JointSpring) -> Self {
        let suspension = JointAxis::FREE.with_spring(suspension);
        let turn = Vec2::new(axle.z, axle.x);
        let half =
            if turn.x > 0.0 { turn + Vec2::X * turn.length() } else { Vec2::new(turn.y, turn.length() - turn.x) };
        let rotations =
            JointPlacement::World(Quat::from_xyzw(0.0, half.y / half.length(), 0.0, half.x / half.length()));
        Self {
            rotations,
            ..Self::new(
                chassis,
                wheel,
                JointKind3d::Wheel { suspension, spin: JointAxis::FREE, steering: JointAxis::LOCKED },
            )
        }
    }
}
