//! A spring as it is stored. It must give one of the two ways to say how stiff it is.

use super::Spring;

#[derive(Default, serde::Serialize, serde::Deserialize)]
#[serde(rename = "Spring", default, deny_unknown_fields)]
pub struct SpringKeys {
    target: f32,
    #[serde(with = "present")]
    frequency: Option<f32>,
    #[serde(with = "present")]
    damping_ratio: Option<f32>,
    #[serde(with = "present")]
    stiffness: Option<f32>,
    #[serde(with = "present")]
    damping: Option<f32>,
    follows_chassis: bool,
}

/// A bare number, also in formats that would spell out `Some`.
mod present {
    pub fn serialize<S: serde::Serializer>(value: &Option<f32>, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f32(value.unwrap_or_default())
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<f32>, D::Error> {
        serde::Deserialize::deserialize(deserializer).map(Some)
    }
}

impl From<Spring> for SpringKeys {
    fn from(Spring { target, frequency, damping_ratio, stiffness, damping, follows_chassis }: Spring) -> Self {
        Self {
            target,
            frequency: Some(frequency),
            damping_ratio: Some(damping_ratio),
            stiffness: Some(stiffness),
            damping: Some(damping),
            follows_chassis,
        }
    }
}

impl TryFrom<SpringKeys> for Spring {
    type Error = &'static str;

    fn try_from(keys: SpringKeys) -> Result<Self, Self::Error> {
        let SpringKeys { target, follows_chassis, .. } = keys;
        let given = [keys.frequency, keys.damping_ratio, keys.stiffness, keys.damping];
        if keys.frequency.is_some() != keys.damping_ratio.is_some() || given == [None; 4] {
            return Err("a spring needs `frequency` and `damping_ratio`, or `stiffness`");
        }
        let [frequency, damping_ratio, stiffness, damping] = given.map(Option::unwrap_or_default);
        Ok(Self { target, frequency, damping_ratio, stiffness, damping, follows_chassis })
    }
}
