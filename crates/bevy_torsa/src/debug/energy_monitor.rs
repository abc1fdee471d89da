//! Noticing when the kinetic energy jumps.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use torsa::Linear;

use crate::Space;
use crate::sync::{Simulation, State};

/// In step n of a fall the energy grows by the fraction 2 / n. This is that 2, with a margin.
const FALL_GROWTH: f32 = 2.5;
/// The speed below which motion is never reported, however weak gravity is, in m/s.
const QUIET_SPEED: f32 = 0.1;

/// Warns, and sends an [`EnergyJump`], when the kinetic energy changes suddenly. It is off by default.
///
/// It keeps quiet while the energy is as small as in the first moments of a fall.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// fn stop_at_a_jump(mut jumps: MessageReader<EnergyJump>, mut time: ResMut<PhysicsTime>) {
///     time.paused |= jumps.read().count() > 0;
/// }
///
/// App::new().insert_resource(EnergyMonitor::enabled()).add_systems(Update, stop_at_a_jump);
/// # bevy::ecs::system::assert_is_system(stop_at_a_jump);
/// ```
#[derive(Resource, Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Resource, Default, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EnergyMonitor {
    /// Whether the monitor is on.
    pub enabled: bool,
    /// The change in one step, as a fraction of the energy before it, that counts as a jump. By default 0.2.
    pub jump_share: f32,
    /// The simulated time that must pass between warnings, in s. The default is 1.
    pub quiet_time: f32,
}

impl EnergyMonitor {
    /// Creates a monitor that is on.
    pub fn enabled() -> Self {
        Self { enabled: true, ..default() }
    }
}

impl Default for EnergyMonitor {
    fn default() -> Self {
        Self { enabled: false, jump_share: 0.2, quiet_time: 1.0 }
    }
}

/// A sudden change of kinetic energy that the [`EnergyMonitor`] found.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct EnergyJump {
    /// The body whose energy changed most.
    pub entity: Entity,
    /// The kinetic energy of all bodies before the step, in J.
    pub before: f32,
    /// The kinetic energy of all bodies after the step, in J.
    pub after: f32,
    /// The world of the jump, or `None` for the default world. Each world is monitored separately.
    pub world: Option<Entity>,
}

#[derive(Default)]
pub struct Watch {
    /// The kinetic energy of each body at the last check.
    energies: EntityHashMap<f32>,
    seen_at: Option<f64>,
    warned_at: Option<f64>,
}

pub fn watch<D: Space>(
    state: Res<State<D>>,
    monitor: Res<EnergyMonitor>,
    names: Query<NameOrEntity>,
    mut jumps: MessageWriter<EnergyJump>,
    mut watches: Local<Vec<Watch>>,
) {
    watches.resize_with(state.worlds.len(), default);
    let stepped = state.worlds.iter().zip(&mut watches).filter(|(world, _)| world.is_stepping());
    for jump in stepped.filter_map(|(world, watch)| find_jump(world, &monitor, watch)) {
        let EnergyJump { entity, before, after, .. } = jump;
        let name = names.get(entity).map_or(entity.to_string(), |name| name.to_string());
        warn!("kinetic energy went from {before:.3} J to {after:.3} J in one step, and that of {name} changed most");
        jumps.write(jump);
    }
}

fn find_jump<D: Space>(world: &Simulation<D>, monitor: &EnergyMonitor, watch: &mut Watch) -> Option<EnergyJump> {
    let (engine, dt) = (&world.engine, world.dt);
    let now: EntityHashMap<f32> =
        engine.active_bodies().map(|(_, body)| (Entity::from_bits(body.tag()), body.kinetic_energy())).collect();
    let old = std::mem::replace(&mut watch.energies, now);
    let follows_on = watch
        .seen_at
        .replace(engine.time())
        .is_some_and(|seen| (engine.time() - seen - f64::from(dt)).abs() < 0.5 * f64::from(dt));
    let (before, after): (f32, f32) = (old.values().sum(), watch.energies.values().sum());

    // The first steps of a fall would count as jumps, so speeds below what those steps reach are ignored.
    let settings = engine.settings();
    let first_steps = FALL_GROWTH / monitor.jump_share + 1.0;
    let speed = (settings.gravity.length() * dt * first_steps).max(QUIET_SPEED * settings.length_unit);
    let mass: f32 = engine.active_bodies().map(|(_, body)| body.mass()).sum();
    let is_jump = (after - before).abs() > monitor.jump_share * before.max(0.5 * mass * speed * speed);
    let is_due = watch.warned_at.is_none_or(|warned| (engine.time() - warned).abs() >= f64::from(monitor.quiet_time));
    let change = |entity: &Entity| (watch.energies.get(entity).unwrap_or(&0.0) - old.get(entity).unwrap_or(&0.0)).abs();
    if !(follows_on && is_jump && is_due) {
        return None;
    }
    let &entity = watch.energies.keys().chain(old.keys()).max_by(|a, b| change(a).total_cmp(&change(b)))?;
    watch.warned_at = Some(engine.time());
    Some(EnergyJump { entity, before, after, world: world.entity() })
}
