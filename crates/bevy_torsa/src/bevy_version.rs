//! All that differs between Bevy 0.19 and 0.20. The manifests in `bevy-0.20` set `bevy_0_20`.

use bevy::prelude::*;
#[cfg(feature = "tuning")]
use bevy::reflect::structs::{DynamicStruct, Struct};

pub(crate) use version::*;

#[cfg(not(bevy_0_20))]
mod version {
    use super::*;

    pub type OnAdd<'w, 't, B = ()> = On<'w, 't, Add, B>;
    pub type OnInsert<'w, 't, B = ()> = On<'w, 't, Insert, B>;
    pub type OnRemove<'w, 't, B = ()> = On<'w, 't, Remove, B>;

    /// Where a system parameter declares what it reads and writes.
    pub type SystemAccess = bevy::ecs::query::FilteredAccessSet;

    /// A copy of a struct with another value in one field. It is `None` if some part cannot be copied.
    #[cfg(feature = "tuning")]
    pub fn with_field(old: &dyn Struct, field: &str, value: &dyn PartialReflect) -> Option<DynamicStruct> {
        let mut new = old.to_dynamic_struct();
        new.insert_boxed(field, value.to_dynamic());
        Some(new)
    }

    /// Declares an enum whose variants `bsn!` can name.
    macro_rules! scene_enum {
        ($item:item) => {
            #[derive(bevy::ecs::VariantDefaults)]
            $item
        };
    }

    /// Completes the `WorldQuery` implementation of a filter that holds no other query.
    macro_rules! without_nested_queries {
        () => {};
    }

    pub(crate) use {scene_enum, without_nested_queries};
}

#[cfg(bevy_0_20)]
mod version {
    pub use bevy::ecs::system::SystemAccess;

    use super::*;

    pub type OnAdd<'w, 't, B = ()> = On<'w, 't, Add<B>>;
    pub type OnInsert<'w, 't, B = ()> = On<'w, 't, Insert<B>>;
    pub type OnRemove<'w, 't, B = ()> = On<'w, 't, Remove<B>>;

    #[cfg(feature = "tuning")]
    pub fn with_field(old: &dyn Struct, field: &str, value: &dyn PartialReflect) -> Option<DynamicStruct> {
        let mut new = old.to_dynamic_struct().ok()?;
        new.insert_boxed(field, value.to_dynamic().ok()?);
        Some(new)
    }

    macro_rules! scene_enum {
        ($item:item) => {
            $item
        };
    }

    macro_rules! without_nested_queries {
        () => {
            fn init_nested_access(
                _: &Self::State,
                _: Option<&str>,
                _: &mut bevy::ecs::query::FilteredAccessSet,
                _: bevy::ecs::world::unsafe_world_cell::UnsafeWorldCell,
            ) {
            }

            fn update_archetypes(_: &mut Self::State, _: bevy::ecs::world::unsafe_world_cell::UnsafeWorldCell) {}
        };
    }

    pub(crate) use {scene_enum, without_nested_queries};
}
