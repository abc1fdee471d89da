//! Running one system from within another that has the whole world.

use bevy::ecs::error::ErrorContext;
use bevy::ecs::system::{CachedSystemId, RegisteredSystemError, SystemId, SystemIdMarker};
use bevy::prelude::*;
use bevy::utils::DebugName;

/// Whether any entity has ever had a `C`. Until then its system is left out, since even an idle one takes time.
/// It stays true, so that the system can tidy up after the last `C` has gone.
pub fn is_used<C: Component>(world: &World) -> bool {
    world.component_id::<C>().is_some_and(|id| world.archetypes().component_index().contains_key(&id))
}

pub fn run<M>(world: &mut World, system: impl IntoSystem<(), (), M> + 'static) {
    run_with(world, system, ());
}

/// Runs a system with an input. A failure goes to the app's error handler, as it would for a system in a schedule.
pub fn run_with<I, M, S>(world: &mut World, system: S, input: I::Inner<'_>)
where
    I: SystemInput + 'static,
    S: IntoSystem<I, (), M> + 'static,
{
    // `run_system_cached` takes the id's resource out of the world and puts it back, which costs more than an idle system.
    let cached = world.get_resource::<CachedSystemId<S>>().map(|id| id.entity);
    let id = cached
        .filter(|&entity| world.get::<SystemIdMarker>(entity).is_some())
        .map_or_else(|| world.register_system_cached(system), SystemId::<I>::from_entity);
    let error = match world.run_system_with(id, input) {
        Ok(()) => return,
        Err(RegisteredSystemError::Failed(error)) => error,
        Err(error) => BevyError::error(error.to_string()),
    };
    let context = ErrorContext::System { name: DebugName::type_name::<S>(), last_run: world.change_tick() };
    world.fallback_error_handler()(error, context);
}
