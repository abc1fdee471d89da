//! Values that were tuned in the inspector, for a game to load.
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_torsa::prelude::*;
//! use bevy_torsa::tuning::PhysicsTuning;
//!
//! // A game has `PhysicsTuning::load("physics.ron")?`, or parses `include_str!` of that file.
//! let tuning: PhysicsTuning = r#"(
//!     settings: { "PhysicsSettings2d.gravity": (0.0, -20.0) },
//!     entities: { "Puck": { "Damping": (linear: 0.4, angular: 2.0) } },
//! )"#.parse()?;
//!
//! let mut app = App::new();
//! app.add_plugins((MinimalPlugins, Physics2dPlugin::default())).insert_resource(tuning);
//! let puck = app.world_mut().spawn((Name::new("Puck"), RigidBody2d::Dynamic)).id();
//! app.world_mut().run_schedule(FixedUpdate);
//! assert_eq!(app.world().get::<Damping>(puck).unwrap().linear, 0.4);
//! # Ok::<(), bevy_torsa::tuning::TuningError>(())
//! ```

mod apply;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

pub(crate) use apply::install;
use bevy::prelude::*;
use bevy::reflect::serde::TypedReflectSerializer;
use bevy::reflect::{ReflectRef, TypeRegistry};
use ron::value::RawValue;
use serde::{Deserialize, Serialize};

/// Tuned values, keyed by `Type` for a whole component, or by `Type.field`.
type Values = BTreeMap<String, Box<RawValue>>;

/// The value that removes a component, when given for the whole component.
const REMOVED: &str = "None";

/// A resource that overrides the default world's settings, and the components of entities chosen by `Name`.
///
/// Each value is set once: before the first step that has both this resource and the entity. So a game can change it
/// later. A key or a value that does not fit is logged, and the rest still apply.
#[derive(Resource, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PhysicsTuning {
    settings: Values,
    entities: BTreeMap<String, Values>,
}

/// An error in reading or writing a tuning, with the file and the place in it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TuningError(String);

impl TuningError {
    fn at(place: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self(format!("{place}: {cause}"))
    }
}

impl PhysicsTuning {
    /// Reads a file that the inspector saved.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, TuningError> {
        let place = path.as_ref().display();
        let text = std::fs::read_to_string(&path).map_err(|error| TuningError::at(&place, error))?;
        text.parse().map_err(|error| TuningError::at(&place, error))
    }

    /// Records what an edit changed in a component of the entity with this name, or in the settings if `name` is
    /// `None`.
    ///
    /// `before` is `None` for an insertion, and `after` for a removal.
    pub fn note<C: Reflect + TypePath>(
        &mut self,
        name: Option<&str>,
        [before, after]: [Option<&C>; 2],
        types: &TypeRegistry,
    ) -> Result<(), TuningError> {
        let whole = C::short_type_path();
        let text = |value: &dyn PartialReflect| {
            RawValue::from_rust(&TypedReflectSerializer::new(value, types))
                .map_err(|error| TuningError::at(whole, error))
        };
        let values = self.values_mut(name);
        let parts = before.zip(after).map(|(before, after)| (before.reflect_ref(), after.reflect_ref()));
        match parts.filter(|_| !values.contains_key(whole)) {
            Some((ReflectRef::Struct(before), ReflectRef::Struct(after))) => {
                for index in 0..after.field_len() {
                    if let (Some(field), Some(old), Some(new)) =
                        (after.name_at(index), before.field_at(index), after.field_at(index))
                        && new.reflect_partial_eq(old) == Some(false)
                    {
                        match field {
                            // A character's and a joint's state is not a tuned value.
                            "state" => {}
                            "bones" => {
                                return Err(TuningError::at(whole, "its bones name entities, which a file cannot"));
                            }
                            _ => set(values, format!("{whole}.{field}"), text(new)?),
                        }
                    }
                }
            }
            _ => {
                let removal =
                    || RawValue::from_boxed_ron(REMOVED.into()).map_err(|error| TuningError::at(whole, error));
                set(values, whole.to_owned(), after.map_or_else(removal, |after| text(after))?);
            }
        }
        Ok(())
    }

    /// Adds the values of a later tuning, which replace any with the same keys. Other values are kept.
    pub fn merge(&mut self, later: &Self) {
        let named = later.entities.iter().map(|(name, values)| (Some(name.as_str()), values));
        for (name, values) in named.chain([(None, &later.settings)]) {
            let own = self.values_mut(name);
            values.iter().for_each(|(key, value)| set(own, key.clone(), value.clone()));
        }
    }

    /// Applies the values at once to the settings, and to the named entities that exist now.
    pub fn apply(&self, world: &mut World) {
        apply::at_once(self, world);
    }

    /// Whether the tuning has no values.
    pub fn is_empty(&self) -> bool {
        self.settings.is_empty() && self.entities.values().all(Values::is_empty)
    }

    fn values_mut(&mut self, name: Option<&str>) -> &mut Values {
        match name {
            Some(name) => self.entities.entry(name.to_owned()).or_default(),
            None => &mut self.settings,
        }
    }
}

/// Sets a value. A whole component replaces the entries for its fields, and a field replaces its component's removal.
fn set(values: &mut Values, key: String, value: Box<RawValue>) {
    let is_field_of = |field: &str, whole: &str| field.split_once('.').is_some_and(|parts| parts.0 == whole);
    values.retain(|other, old| !(is_field_of(other, &key) || is_field_of(&key, other) && old.get_ron() == REMOVED));
    values.insert(key, value);
}

impl FromStr for PhysicsTuning {
    type Err = TuningError;

    fn from_str(text: &str) -> Result<Self, TuningError> {
        let mut tuning: Self =
            ron::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| TuningError(error.to_string()))?;
        for value in tuning.entities.values_mut().chain([&mut tuning.settings]).flat_map(Values::values_mut) {
            *value = value.trim().to_owned();
        }
        Ok(tuning)
    }
}

/// Formats the tuning as the text of its file.
impl fmt::Display for PhysicsTuning {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{}", ron::ser::to_string_pretty(self, default()).map_err(|_| fmt::Error)?)
    }
}
