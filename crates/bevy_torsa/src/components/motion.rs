//! Further options of a body, and ways to lead a kinematic one.

use bevy::prelude::*;

value_component! {
    /// A contact with a dynamic body whose dominance is less does not move this one. A body without it has 0.
    ///
    /// So it cannot stand on such a body either: it presses that into the floor.
    Dominance(i8) = 0
}

value_component! {
    /// m/s. A dynamic body's speed limit.
    MaxSpeed(f32) = 100.0
}

value_component! {
    /// m/s. A body may sleep once its fastest point has been slower than this for half a second, unless it is falling.
    SleepThreshold(f32) = 0.005
}

value_component! {
    /// A dynamic body's coefficient of friction μ with the ground of a game that is seen from above.
    ///
    /// It stops from a speed of v in v / μg seconds, in the Earth's gravity, and a force under μ m g does not move it.
    GroundFriction(f32) = 0.6
}

marker_component! {
    /// A body that is given [`Sleeping`] while it sleeps.
    ReportsSleep
}

marker_component! {
    /// On a body with [`ReportsSleep`] that is asleep. To insert or remove it does nothing.
    Sleeping
}

marker_component! {
    /// A kinematic body that goes through a step to where its `Transform` has been put, as by an animation.
    ///
    /// So it has a velocity, and pushes, carries and throws what it meets. Any other body jumps there, and so does this one
    /// when its position component is written.
    Animated
}

value_components! {
    /// Where in the world a kinematic body is to be at the end of the next step. Its velocity follows from that.
    ///
    /// If it is added with its default value, it becomes the pose that the body has.
    #[doc(alias("KinematicPositionBased", "set_next_kinematic_position"))]
    TargetPose2d(Isometry2d) = Isometry2d::IDENTITY,
    TargetPose3d(Isometry3d) = Isometry3d::IDENTITY
}
