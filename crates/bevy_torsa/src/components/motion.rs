//! Further options of a body, and ways to drive a kinematic body.

use bevy::prelude::*;

value_component! {
    /// A body's dominance: contacts with dynamic bodies of lower dominance do not move it. A body without one has 0.
    ///
    /// The body therefore cannot stand on one of lower dominance: it presses that body into the floor.
    Dominance(i8) = 0
}

value_component! {
    /// A dynamic body's speed limit, in m/s.
    MaxSpeed(f32) = 100.0
}

value_component! {
    /// A body's sleep threshold, in m/s. The body may sleep once its fastest point has been slower than this for half a
    /// second, unless it is falling.
    SleepThreshold(f32) = 0.005
}

value_component! {
    /// A dynamic body's coefficient of friction μ with the ground of a top-down game.
    ///
    /// The body stops from a speed of v in v / μg seconds, in the Earth's gravity, and a force under μ m g does not
    /// move it.
    GroundFriction(f32) = 0.6
}

marker_component! {
    /// Marks a body to be given [`Sleeping`] while it sleeps.
    ReportsSleep
}

marker_component! {
    /// Marks a body with [`ReportsSleep`] that is asleep. Inserting or removing it has no effect.
    Sleeping
}

marker_component! {
    /// Makes a kinematic body travel to where its `Transform` has been put, as by an animation. That takes one step, or the length
    /// of the frame if the `Transform` was written outside the fixed schedules.
    ///
    /// The body therefore has a velocity, and pushes, carries and throws what it meets. Any other body teleports there,
    /// and so does this one when its position component is written.
    Animated
}

value_components! {
    /// The world pose that a kinematic body should reach at the end of the next step. Its velocity is derived from
    /// this.
    ///
    /// If it is added with its default value, it becomes the pose that the body has.
    #[doc(alias("KinematicPositionBased", "set_next_kinematic_position"))]
    TargetPose2d(Isometry2d) = Isometry2d::IDENTITY,
    TargetPose3d(Isometry3d) = Isometry3d::IDENTITY
}
