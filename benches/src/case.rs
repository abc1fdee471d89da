//! A timed scene, and what its frames must show for the time to count.

use bevy::math::{Quat, Vec3};
use serde_json::Value;

use crate::parts::Space;

/// A scene's name, and what builds it in either dimension.
pub type Recipe = (&'static str, fn(Space) -> Case);

pub struct Case {
    pub scene: Value,
    /// How many frames are looked at. They are evenly spaced, and end with the last step.
    pub frames: u64,
    checks: Vec<Check>,
}

/// Lengths are in metres. All but `Joined` look at the dynamic bodies in the last frame.
pub enum Check {
    /// None is further than this from its start.
    Stands(f32),
    /// None is further than this from where a second at its first velocity takes it.
    OnCourse(f32),
    /// None is below this height.
    Above(f32),
    /// None has left this cube.
    Inside { center: Vec3, half: f32 },
    /// A tenth have gone half a metre, since an engine that moves nothing would lose nothing.
    Moved,
    /// No joint is open by more than this, in any frame.
    Joined(f32),
}

impl Case {
    pub fn new(scene: Value, checks: impl Into<Vec<Check>>) -> Self {
        Self { scene, frames: 1, checks: checks.into() }
    }

    pub fn with_frames(self, frames: u64) -> Self {
        Self { frames, ..self }
    }

    pub fn steps_per_frame(&self) -> u64 {
        self.scene["steps"].as_u64().unwrap_or_default() / self.frames
    }

    pub fn is_sound(&self, frames: &[Value]) -> bool {
        let is_whole = |frame: &Value| list(frame, "bodies").len() == list(&self.scene, "bodies").len();
        frames.last().is_some_and(|last| last["step"] == self.scene["steps"])
            && frames.iter().all(|frame| is_whole(frame) && is_finite(frame))
            && self.checks.iter().all(|check| check.passes(&self.scene, frames))
    }
}

impl Check {
    fn passes(&self, scene: &Value, frames: &[Value]) -> bool {
        let ends = frames.last().into_iter().flat_map(|frame| list(frame, "bodies"));
        let dynamic = list(scene, "bodies").iter().zip(ends).filter(|(body, _)| body["kind"].is_null());
        let mut ways = dynamic.map(|(body, end)| (body, read(&body["position"]), read(&end["position"])));
        match *self {
            Self::Stands(limit) => ways.all(|(_, start, end)| start.distance(end) <= limit),
            Self::OnCourse(limit) => {
                ways.all(|(body, start, end)| (start + read(&body["velocity"])).distance(end) <= limit)
            }
            Self::Above(floor) => ways.all(|(_, _, end)| end.y >= floor),
            Self::Inside { center, half } => ways.all(|(_, _, end)| (end - center).abs().max_element() <= half),
            Self::Moved => {
                10 * ways.clone().filter(|(_, start, end)| start.distance(*end) > 0.5).count() >= ways.count()
            }
            Self::Joined(limit) => {
                let links = list(scene, "joints").iter().filter_map(Value::as_object).flat_map(|joint| joint.values());
                frames.iter().all(|frame| links.clone().all(|link| gap(link, frame) <= limit))
            }
        }
    }
}

fn list<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    object[key].as_array().map_or(&[], Vec::as_slice)
}

/// JSON writes a number that is not finite as `null`.
fn is_finite(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(is_finite),
        Value::Object(entries) => entries.values().all(is_finite),
        _ => !value.is_null(),
    }
}

fn read(numbers: &Value) -> Vec3 {
    Vec3::from_array([0, 1, 2].map(|axis| numbers[axis].as_f64().unwrap_or_default() as f32))
}

/// Between a joint's two anchors.
fn gap(link: &Value, frame: &Value) -> f32 {
    let [first, second] = [0, 1].map(|side| {
        let body = &frame["bodies"][link["bodies"][side].as_u64().unwrap_or_default() as usize];
        let rotation = match &body["rotation"] {
            Value::Number(angle) => Quat::from_rotation_z(angle.as_f64().unwrap_or_default() as f32),
            xyzw => Quat::from_vec4(read(xyzw).extend(xyzw[3].as_f64().unwrap_or_default() as f32)),
        };
        read(&body["position"]) + rotation * read(&link["anchors"][side])
    });
    first.distance(second)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Of a ball that is pinned, a metre from its centre, to a static one, and ends so.
    fn is_sound(check: Check, position: Value, rotation: f32) -> bool {
        let scene = json!({
            "steps": 8,
            "bodies": [{ "kind": "static", "position": [0, 0] }, { "position": [1, 0] }],
            "joints": [{ "hinge": { "bodies": [0, 1], "anchors": [[0, 0], [-1, 0]] } }],
        });
        let bodies = json!([{ "position": [0, 0], "rotation": 0 }, { "position": position, "rotation": rotation }]);
        Case::new(scene, [check]).is_sound(&[json!({ "step": 8, "bodies": bodies })])
    }

    #[test]
    fn each_check_tells_a_sound_end_from_an_unsound_one() {
        let checks: [(fn() -> Check, _, _); 6] = [
            (|| Check::Stands(0.1), [1.0, 0.05], [1.0, 0.2]),
            (|| Check::OnCourse(0.1), [1.0, 0.05], [1.0, 0.2]),
            (|| Check::Above(0.5), [0.0, 1.0], [0.0, 0.0]),
            (|| Check::Inside { center: Vec3::Y, half: 1.0 }, [0.9, 1.9], [-1.1, 1.0]),
            (|| Check::Moved, [0.0, 1.0], [1.0, 0.1]),
            (|| Check::Joined(0.02), [0.0, 1.01], [0.0, 1.03]),
        ];
        for (check, sound, unsound) in checks {
            assert!(is_sound(check(), json!(sound), std::f32::consts::FRAC_PI_2));
            assert!(!is_sound(check(), json!(unsound), std::f32::consts::FRAC_PI_2));
        }
    }

    #[test]
    fn state_that_is_not_finite_is_unsound() {
        assert!(!is_sound(Check::Above(-1.0), json!([0, null]), 0.0));
    }
}
