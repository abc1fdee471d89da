//! Reading the earlier forms of saved games and tuning files.
//!
//! | Type | Earlier form |
//! | --- | --- |
//! | A character, a joint | The fields of its `state` stand among its own |
//! | A character | It has `sends_events`, which is now always so |
//! | A spring | The fields of a [`StoredSpring`] stand in place of its `law` |

use std::fmt;
use std::marker::PhantomData;

use bevy::prelude::*;
use bevy::reflect::serde::{DeserializeWithRegistry, ReflectDeserializeWithRegistry, TypedReflectDeserializer};
use bevy::reflect::structs::{DynamicStruct, Struct, StructInfo};
use bevy::reflect::{GetTypeRegistration, NamedField, ReflectDeserialize, TypeInfo, TypeRegistry, Typed};
use serde::de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use torsa::{JointSpring, SpringLaw, StoredSpring};

use crate::*;

/// The fields that no longer mean anything.
pub const RETIRED_FIELDS: [&str; 1] = ["sends_events"];

pub fn register(app: &mut App) {
    #[cfg(feature = "2d")]
    {
        add_reader::<Character2d>(app);
        add_reader::<Joint2d>(app);
    }
    #[cfg(feature = "3d")]
    {
        add_reader::<Character3d>(app);
        add_reader::<Joint3d>(app);
    }
    let reader = ReflectDeserialize { func: |from| Ok(Box::new(read_spring(from)?)) };
    let mut types = app.world().resource::<AppTypeRegistry>().write();
    types.get_mut(std::any::TypeId::of::<JointSpring>()).into_iter().for_each(|spring| spring.insert(reader.clone()));
}

fn add_reader<C>(app: &mut App)
where
    C: Reflect + TypePath + GetTypeRegistration + for<'de> DeserializeWithRegistry<'de>,
{
    app.register_type::<C>().register_type_data::<C, ReflectDeserializeWithRegistry>();
}

/// A spring in either form.
#[derive(Default, Deserialize)]
#[serde(rename = "JointSpring", default, deny_unknown_fields)]
struct SpringFields {
    target: f32,
    #[serde(deserialize_with = "present")]
    law: Option<SpringLaw>,
    frequency: f32,
    damping_ratio: f32,
    stiffness: f32,
    damping: f32,
    follows_chassis: bool,
}

/// A spring in the current form, for formats that identify fields by position.
#[derive(Deserialize)]
#[serde(rename = "JointSpring")]
struct PresentSpring {
    target: f32,
    law: SpringLaw,
}

fn present<'de, D: Deserializer<'de>>(from: D) -> Result<Option<SpringLaw>, D::Error> {
    SpringLaw::deserialize(from).map(Some)
}

fn read_spring<'de, D: Deserializer<'de>>(from: D) -> Result<JointSpring, D::Error> {
    if !from.is_human_readable() {
        return PresentSpring::deserialize(from).map(|it| JointSpring::from(it.law).towards(it.target));
    }
    let SpringFields { target, law, frequency, damping_ratio, stiffness, damping, follows_chassis } =
        SpringFields::deserialize(from)?;
    // The axis is not known here, and a suspension's law is right on any axis.
    let stored = StoredSpring { frequency, damping_ratio, stiffness, damping, follows_chassis };
    Ok(JointSpring::from(law.unwrap_or(stored.to_law(true))).towards(target))
}

macro_rules! read_with_state {
    ($($(#[$only:meta])* $type:ty => $tidy:expr,)+) => {$(
        $(#[$only])*
        impl<'de> DeserializeWithRegistry<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(from: D, types: &TypeRegistry) -> Result<Self, D::Error> {
                let info = fields_of(Self::type_info());
                let reader = WithState::<Self> { types, component: PhantomData };
                let mut component = from.deserialize_struct(Self::short_type_path(), info.field_names(), reader)?;
                let tidy: fn(&mut Self) = $tidy;
                tidy(&mut component);
                Ok(component)
            }
        }
    )+};
}

read_with_state! {
    #[cfg(feature = "2d")] Character2d => |_| {},
    #[cfg(feature = "3d")] Character3d => |_| {},
    #[cfg(feature = "2d")] Joint2d => |joint| joint.axis_mut().into_iter().for_each(simplify_springs),
    #[cfg(feature = "3d")] Joint3d => |joint| joint.axis_mut().into_iter().for_each(simplify_springs),
}

/// Simplifies the stored springs of a joint's main axis where possible. That axis is never a suspension.
fn simplify_springs(axis: &mut JointAxis) {
    for spring in axis.spring.iter_mut().chain(&mut axis.soft_limits) {
        if let SpringLaw::Stored(stored) = spring.law {
            spring.law = stored.to_law(false);
        }
    }
}

fn fields_of(info: &'static TypeInfo) -> &'static StructInfo {
    info.as_struct().expect("a component with a state is a struct, and so is its state")
}

/// Reads a component that has a field `state`, whose own fields may stand among the component's.
struct WithState<'a, C> {
    types: &'a TypeRegistry,
    component: PhantomData<C>,
}

impl<'a, C: FromReflect + Typed> WithState<'a, C> {
    fn reader<E: Error>(&self, field: &NamedField) -> Result<TypedReflectDeserializer<'a>, E> {
        let known = self.types.get(field.type_id()).map(|kind| TypedReflectDeserializer::new(kind, self.types));
        known.ok_or_else(|| E::custom(format_args!("`{}` is not registered", field.type_path())))
    }

    fn build<E: Error>(fields: &dyn Struct) -> Result<C, E> {
        C::from_reflect(fields).ok_or_else(|| E::custom(format_args!("{} lacks a field", C::short_type_path())))
    }
}

impl<'de, C: FromReflect + Typed> Visitor<'de> for WithState<'_, C> {
    type Value = C;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(C::short_type_path())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<C, A::Error> {
        let info = fields_of(C::type_info());
        let state_info = info.field("state").and_then(NamedField::type_info).map(fields_of);
        let (mut own, mut state) = (DynamicStruct::default(), DynamicStruct::default());
        while let Some(FieldName::Any(name)) = map.next_key()? {
            if let Some(field) = info.field(&name) {
                own.insert_boxed(name, map.next_value_seed(self.reader(field)?)?);
            } else if let Some(field) = state_info.and_then(|info| info.field(&name)) {
                state.insert_boxed(name, map.next_value_seed(self.reader(field)?)?);
            } else if RETIRED_FIELDS.contains(&name.as_str()) {
                map.next_value::<IgnoredAny>()?;
            } else {
                return Err(Error::unknown_field(&name, info.field_names()));
            }
        }
        if own.field("state").is_none() {
            own.insert("state", state);
        }
        Self::build(&own)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<C, A::Error> {
        let mut own = DynamicStruct::default();
        for field in fields_of(C::type_info()).iter() {
            let value = list.next_element_seed(self.reader(field)?)?;
            own.insert_boxed(field.name(), value.ok_or_else(|| Error::missing_field(field.name()))?);
        }
        Self::build(&own)
    }
}

/// RON gives a key only as an identifier, and not as a string.
#[derive(Deserialize)]
#[serde(field_identifier)]
enum FieldName {
    Any(String),
}
