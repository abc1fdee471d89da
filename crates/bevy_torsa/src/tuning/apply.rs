//! Giving tuned values to the settings and to named entities.

use bevy::ecs::component::Components;
use bevy::ecs::resource::IsResource;
use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::ecs::system::RunSystemOnce;
use bevy::prelude::*;
use bevy::reflect::serde::TypedReflectDeserializer;
use bevy::reflect::{ReflectRef, TypeInfo, TypeRegistration, TypeRegistry};
use ron::value::RawValue;

use super::{PhysicsTuning, REMOVED};
use crate::bevy_version::with_field;
use crate::stored::RETIRED_FIELDS;
use crate::sync::AllowDisabled;
use crate::{PhysicsSystems, step};

/// One value of the file, with its type.
struct Change {
    /// The name of the entities to change, or `None` for the settings.
    name: Option<String>,
    key: String,
    component: TypeRegistration,
    /// The field to set, or `None` for the whole component.
    field: Option<&'static str>,
    /// The new value, or `None` to remove the component.
    value: Option<Box<dyn PartialReflect>>,
}

#[derive(Resource, Default)]
struct Progress {
    changes: Vec<Change>,
    /// The pending changes, by entity and index. A change to a field waits here until its entity has the component.
    due: Vec<(Entity, usize)>,
}

pub fn install(app: &mut App, schedule: InternedScheduleLabel) {
    // Tuning runs again after the game's own systems, to reach what they have spawned.
    let systems = (
        tune.in_set(PhysicsSystems::Prepare).before(step::begin_tick),
        tune.after(PhysicsSystems::Forces).before(PhysicsSystems::Detect),
    );
    app.init_resource::<Progress>()
        .add_systems(schedule, systems.distributive_run_if(resource_exists::<PhysicsTuning>).ambiguous_with_all());
}

fn tune(world: &mut World) {
    let mut progress = std::mem::take(&mut *world.resource_mut::<Progress>());
    let is_new = world.run_system_cached(|tuning: Res<PhysicsTuning>| tuning.is_changed()).unwrap_or(false);
    if is_new {
        progress = Progress::new(world.resource(), world);
    }
    _ = world.run_system_cached_with(find_due, (&mut progress, is_new));
    progress.apply_due(world);
    *world.resource_mut() = progress;
}

pub fn at_once(tuning: &PhysicsTuning, world: &mut World) {
    let mut progress = Progress::new(tuning, world);
    _ = world.run_system_once_with(find_due, (&mut progress, true));
    progress.apply_due(world);
}

/// Queues changes. A tuning that `is_new` applies to the settings and to every named entity. Otherwise it applies only
/// to entities that have just been named.
fn find_due(
    (InMut(Progress { changes, due }), In(is_new)): (InMut<Progress>, In<bool>),
    (named, renamed): (Query<(Entity, &Name), AllowDisabled>, Query<(Entity, &Name), (Changed<Name>, AllowDisabled)>),
    resources: Query<(Entity, &IsResource), Allow<IsResource>>,
    components: &Components,
) {
    if is_new {
        // Bevy keeps a resource on an entity of its own.
        let holder = |change: &Change| {
            let id = components.get_id(change.component.type_id())?;
            resources.iter().find(|resource| resource.1.resource_component_id() == id).map(|resource| resource.0)
        };
        let settings = changes.iter().enumerate().filter(|entry| entry.1.name.is_none());
        due.extend(settings.filter_map(|(index, change)| Some((holder(change)?, index))));
    }
    let queue = |(entity, name): (Entity, &Name)| {
        let name = Some(name.as_str());
        let first = changes.partition_point(|change| change.name.as_deref() < name);
        due.extend((first..changes.len()).take_while(|&i| changes[i].name.as_deref() == name).map(|i| (entity, i)));
    };
    if is_new { named.iter().for_each(queue) } else { renamed.iter().for_each(queue) }
}

/// Parses all the changes, in order of name, with each whole component before its fields.
fn read_all(tuning: &PhysicsTuning, types: &TypeRegistry) -> Vec<Change> {
    let named = tuning.entities.iter().map(|(name, values)| (Some(name), values));
    let all = [(None, &tuning.settings)].into_iter().chain(named);
    all.flat_map(|(name, values)| values.iter().map(move |(key, text)| (name, key, text)))
        .filter(|(_, key, _)| key.split_once('.').is_none_or(|(_, field)| !RETIRED_FIELDS.contains(&field)))
        .filter_map(|(name, key, text)| {
            read(name.cloned(), key, text, types).inspect_err(|cause| complain(name, key, cause)).ok()
        })
        .collect()
}

fn complain(name: Option<&String>, key: &str, cause: &str) {
    let owner = name.map_or_else(|| "the settings".to_owned(), |name| format!("{name:?}"));
    error!("The tuned value {key} of {owner} is left out: {cause}");
}

fn read(name: Option<String>, key: &str, text: &RawValue, types: &TypeRegistry) -> Result<Change, String> {
    let (whole, field) = key.split_once('.').map_or((key, None), |(whole, field)| (whole, Some(field)));
    let component = types.get_with_type_path(&format!("bevy_torsa::{whole}"));
    let component =
        component.filter(|it| it.contains::<ReflectComponent>()).ok_or("this app's physics has no such type")?;
    match (component.contains::<ReflectResource>(), name.is_some(), field) {
        (true, true, _) => return Err("it belongs under `settings`".into()),
        (false, false, _) => return Err("it belongs under `entities`".into()),
        (true, false, None) => return Err(format!("name one of its fields, as in {whole}.gravity")),
        _ => {}
    }
    let field = match (field, component.type_info()) {
        (None, _) => None,
        (Some(field), TypeInfo::Struct(info)) => {
            Some(info.field(field).ok_or_else(|| format!("the fields are {}", info.field_names().join(", ")))?)
        }
        (Some(_), _) => return Err(format!("{whole} has no named fields")),
    };
    let kind = field.map_or(Some(component), |field| types.get(field.type_id())).ok_or("its type is not registered")?;
    let parse = || {
        let value = ron::Options::default().from_str_seed(text.get_ron(), TypedReflectDeserializer::new(kind, types));
        let value = value.map_err(|error| error.code.to_string())?;
        // Bevy would panic at a component that lacks a field.
        let complete = kind.data::<ReflectFromReflect>().and_then(|it| it.from_reflect(&*value));
        complete.map(PartialReflect::into_partial_reflect).ok_or_else(|| "it lacks a field".to_owned())
    };
    let value = (field.is_some() || text.get_ron() != REMOVED).then(parse).transpose()?;
    Ok(Change { name, key: key.into(), component: component.clone(), field: field.map(|it| it.name()), value })
}

impl Progress {
    fn new(tuning: &PhysicsTuning, world: &World) -> Self {
        Self { changes: read_all(tuning, &world.resource::<AppTypeRegistry>().read()), due: Vec::new() }
    }

    fn apply_due(&mut self, world: &mut World) {
        let types = world.resource::<AppTypeRegistry>().clone();
        self.due.retain(|&(entity, index)| {
            world.get_entity_mut(entity).is_ok_and(|entity| !self.changes[index].apply(entity, &types.read()))
        });
    }
}

impl Change {
    /// Applies the change. Returns false if it must wait for the entity to get the component.
    fn apply(&self, mut entity: EntityWorldMut, types: &TypeRegistry) -> bool {
        let Some(component) = self.component.data::<ReflectComponent>() else { return true };
        match (self.field, &self.value) {
            (_, None) => component.remove(&mut entity),
            (None, Some(value)) => component.insert(&mut entity, &**value, types),
            (Some(field), Some(value)) => {
                let Some(ReflectRef::Struct(old)) = component.reflect(&entity).map(|it| it.reflect_ref()) else {
                    return false;
                };
                // Applying in place could not shorten a list, such as a gearbox's ratios.
                let new = with_field(old, field, &**value);
                match self.component.data::<ReflectFromReflect>().zip(new).and_then(|(it, new)| it.from_reflect(&new)) {
                    Some(new) if self.name.is_some() => component.insert(&mut entity, new.as_partial_reflect(), types),
                    // Settings that are inserted would be scaled by the length unit again.
                    Some(new) => component.apply(entity, new.as_partial_reflect()),
                    None => complain(self.name.as_ref(), &self.key, "it does not fit"),
                }
            }
        }
        true
    }
}
