//! Running one system from within another that has the whole world.

use bevy::ecs::error::ErrorContext;
use bevy::ecs::system::RegisteredSystemError;
use bevy::prelude::*;
use bevy::utils::DebugName;

pub fn run<M>(world: &mut World, system: impl IntoSystem<(), (), M> + 'static) {
    run_with(world, system, ());
}

/// A failure goes to the app's error handler, as that of a system in a schedule does.
pub fn run_with<I, M, S>(world: &mut World, system: S, input: I::Inner<'_>)
where
    I: SystemInput + 'static,
    S: IntoSystem<I, (), M> + 'static,
{
    let error = match world.run_system_cached_with(system, input) {
        Ok(()) => return,
        Err(RegisteredSystemError::Failed(error)) => error,
        Err(error) => BevyError::error(error.to_string()),
    };
    let context = ErrorContext::System { name: DebugName::type_name::<S>(), last_run: world.change_tick() };
    world.fallback_error_handler()(error, context);
}
