//! Display hints for a viewer of a scene. The physics ignores them.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// A collider's colour in sRGB, which a scene file keeps.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct SceneColor(pub [u8; 3]);

/// Where a viewer's camera looks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SceneView {
    /// The point at the centre of the view. It has three coordinates, even in 2D.
    pub target: Vec3,
    /// The height of the world that is visible at the target, from the bottom of the view to the top.
    pub height: f32,
    /// The yaw and the pitch, in rad.
    #[serde(default)]
    pub angles: Vec2,
}

impl SceneView {
    pub(crate) fn check(&self) -> Result<(), crate::SceneError> {
        let is_valid =
            self.target.is_finite() && self.angles.is_finite() && self.height.is_normal() && self.height > 0.0;
        is_valid
            .then_some(())
            .ok_or_else(|| crate::SceneError::new("view", "needs finite numbers, and a height above zero"))
    }
}
