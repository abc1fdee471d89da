//! Input that physics has refused.

use std::collections::BTreeMap;

use bevy::prelude::*;
use torsa::InputError;

use super::advice::Topic;

#[cfg(all(feature = "2d", feature = "3d"))]
use crate::bevy_version::{OnAdd, OnRemove};

/// The input that physics has refused, by entity, each with the field and the remedy. A refused entity is ignored until
/// you correct it, except that an invalid density or coefficient is clamped to the nearest valid value.
///
/// Each problem is also logged, once. Invalid settings leave the old ones in force, and are listed under their world's
/// entity, which for the resources is [`DefaultWorld`](crate::worlds::DefaultWorld).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// # let mut app = App::new();
/// # app.add_plugins((MinimalPlugins, Physics2dPlugin::default()));
/// # app.insert_resource(bevy::time::TimeUpdateStrategy::FixedTimesteps(1)).update();
/// let ball = app.world_mut().spawn((RigidBody2d::Dynamic, Collider2d::circle(-1.0))).id();
/// app.update();
/// assert_eq!(app.world().resource::<PhysicsProblems>().get(ball).unwrap().field, "radius");
/// ```
#[derive(Resource, Debug, Default)]
pub struct PhysicsProblems {
    entries: BTreeMap<(Entity, Source), InputError>,
    /// The warnings, which are also keyed by their field.
    warnings: BTreeMap<(Entity, Source, &'static str), InputError>,
}

/// The check that found a problem. The number is the dimension: 2 or 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// A value that the engine refused.
    Sync(usize),
    Settings(usize),
    /// An invalid force or a runaway body. The event is momentary, and stays listed until the body is next edited or
    /// pushed.
    Motion(usize),
    /// A value that was clamped: `Material` on a collider, and `GroundFriction` on a body.
    Material(usize),
    GroundFriction(usize),
    /// A component that needs a body.
    Bodiless,
    /// A collider below a body of the other dimension.
    ForeignBody(usize),
    /// A valid set-up that is most likely not what was meant.
    Advice(usize, Topic),
    /// A setting that a kind of joint does not support.
    JointSetting(usize),
    /// An entity that a field names and cannot act on.
    Subjects(usize),
    Character(usize),
    /// An input that only a dynamic character responds to.
    KinematicCharacter(usize),
    Crouch(usize),
    Target(usize),
    Teleport(usize),
    #[cfg(feature = "3d")]
    Controls,
    /// The last shift of an origin.
    Shift,
    #[cfg(feature = "3d")]
    Ragdoll,
    /// The named component is of a dimension that has no plugin.
    #[cfg(all(feature = "2d", feature = "3d"))]
    Stray(&'static str),
    #[cfg(feature = "mesh")]
    Mesh,
}

impl PhysicsProblems {
    /// What is wrong with an entity, if anything.
    pub fn get(&self, entity: Entity) -> Option<&InputError> {
        self.entries.range((entity, Source::Sync(0))..).next().filter(|entry| entry.0.0 == entity).map(|entry| entry.1)
    }

    /// Every problem.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &InputError)> {
        self.entries.iter().map(|(key, error)| (key.0, error))
    }

    /// Whether there are no problems. Warnings do not count.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The set-ups that are valid but most likely unintended, such as an impulse on a kinematic character, or a game in
    /// pixels with no length unit. Each is logged once. They are not among the problems.
    pub fn warnings(&self) -> impl Iterator<Item = (Entity, &InputError)> {
        self.warnings.iter().map(|(key, warning)| (key.0, warning))
    }

    pub(crate) fn warn(&mut self, entity: Entity, source: Source, name: Option<&Name>, warning: InputError) {
        self.warnings.entry((entity, source, warning.field)).or_insert_with(|| {
            warn!("{}: {warning}", subject(entity, name));
            warning
        });
    }

    pub(crate) fn retain_warnings(&mut self, source: Source, keeps: impl Fn(Entity) -> bool) {
        self.warnings.retain(|key, _| key.1 != source || keeps(key.0));
    }

    /// Reports a fault, or withdraws the last one if `fault` is `None`.
    pub(crate) fn update(&mut self, entity: Entity, source: Source, names: &Query<&Name>, fault: Option<InputError>) {
        match fault {
            Some(fault) => self.report(entity, source, names.get(entity).ok(), fault),
            None => self.clear(entity, source),
        }
    }

    pub(crate) fn report(&mut self, entity: Entity, source: Source, name: Option<&Name>, error: InputError) {
        let key = (entity, source);
        if self.entries.get(&key).is_none_or(|known| (known.field, known.remedy) != (error.field, error.remedy)) {
            error!("{}: {error}", subject(entity, name));
        }
        self.entries.insert(key, error);
    }

    pub(crate) fn clear(&mut self, entity: Entity, source: Source) {
        self.entries.remove(&(entity, source));
    }

    /// Withdraws a source's problems, except for the entities for which `keeps` returns true.
    pub(crate) fn retain(&mut self, source: Source, keeps: impl Fn(Entity) -> bool) {
        self.entries.retain(|key, _| key.1 != source || keeps(key.0));
    }

    pub(crate) fn of(&self, source: Source, holds: impl Fn(Entity) -> bool) -> Vec<(Entity, InputError)> {
        let own = self.entries.iter().filter(|(key, _)| key.1 == source && holds(key.0));
        own.map(|(key, error)| (key.0, error.clone())).collect()
    }

    /// Adds problems without logging them again.
    pub(crate) fn extend(&mut self, source: Source, problems: impl Iterator<Item = (Entity, InputError)>) {
        self.entries.extend(problems.map(|(entity, error)| ((entity, source), error)));
    }
}

fn subject(entity: Entity, name: Option<&Name>) -> String {
    match name {
        Some(name) => format!("physics of \"{name}\" ({entity})"),
        None => format!("physics of entity {entity}"),
    }
}

/// Reports the components of a dimension that has no plugin, which would otherwise be silently ignored.
#[cfg(all(feature = "2d", feature = "3d"))]
pub fn watch_strays<D: crate::Space>(app: &mut App) {
    fn watch<C: Component>(app: &mut App, field: &'static str, axes: usize) {
        app.add_observer(move |event: OnAdd<C>, mut problems: ResMut<PhysicsProblems>, names: Query<&Name>| {
            let remedy = "use the components of the other dimension, or add this one's physics plugin too";
            let error = InputError::new(field, format!("is {axes}D, and the app has no {axes}D physics"), remedy);
            problems.report(event.entity, Source::Stray(field), names.get(event.entity).ok(), error);
        });
        app.add_observer(move |event: OnRemove<C>, mut problems: ResMut<PhysicsProblems>| {
            problems.clear(event.entity, Source::Stray(field));
        });
    }
    if !app.world().contains_resource::<crate::sync::State<D>>() {
        watch::<D::RigidBody>(app, "body", D::AXES);
        watch::<D::Collider>(app, "collider", D::AXES);
        watch::<D::Joint>(app, "joint", D::AXES);
        watch::<D::ForceField>(app, "force field", D::AXES);
        watch::<D::CustomField>(app, "custom field", D::AXES);
        watch::<D::PhysicsWorld>(app, "world", D::AXES);
        watch::<D::Fluid>(app, "fluid", D::AXES);
        watch::<D::Explosion>(app, "explosion", D::AXES);
    }
}
