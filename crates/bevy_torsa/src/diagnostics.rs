//! Energy, momentum and the time of each phase as Bevy diagnostics, and the energy monitor.

use std::marker::PhantomData;
use std::time::Duration;

use bevy::diagnostic::{Diagnostic, DiagnosticMeasurement, DiagnosticPath, DiagnosticsStore};
use bevy::ecs::entity::EntityHashMap;
use bevy::platform::time::Instant;
use bevy::prelude::*;
use torsa::math::{Linear, invert_or_zero};

use crate::state::State;
use crate::{Physics, PhysicsSystems, PhysicsTime, Space};

const PHASES: [(PhysicsSystems, &str); 6] = [
    (PhysicsSystems::Prepare, "prepare"),
    (PhysicsSystems::Detect, "detect"),
    (PhysicsSystems::Integrate, "integrate"),
    (PhysicsSystems::Resolve, "resolve"),
    (PhysicsSystems::Damp, "damp"),
    (PhysicsSystems::WriteBack, "write_back"),
];

/// The paths of one dimension's diagnostics, which are measured in each step if the app has `DiagnosticsPlugin`.
///
/// They are `physics_2d/` or `physics_3d/`, then `kinetic_energy`, `momentum`, `angular_momentum` or `time/<phase>`.
#[derive(Resource)]
#[non_exhaustive]
pub struct PhysicsDiagnostics<D: Space> {
    /// J, linear plus rotational.
    pub kinetic_energy: DiagnosticPath,
    /// kg m/s. The size of the total.
    pub momentum: DiagnosticPath,
    /// kg m²/s. The size of the total about the origin.
    pub angular_momentum: DiagnosticPath,
    /// ms, that each part of the step took.
    pub phases: Vec<(PhysicsSystems, DiagnosticPath)>,
    dimension: PhantomData<D>,
}

impl<D: Space> Default for PhysicsDiagnostics<D> {
    fn default() -> Self {
        let path = |name: &str| DiagnosticPath::new(format!("physics_{}/{name}", D::SUFFIX));
        Self {
            kinetic_energy: path("kinetic_energy"),
            momentum: path("momentum"),
            angular_momentum: path("angular_momentum"),
            phases: PHASES.iter().map(|&(set, name)| (set, path(&format!("time/{name}")))).collect(),
            dimension: PhantomData,
        }
    }
}

/// Sums over the dynamic bodies.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Totals<D: Space> {
    /// J, linear plus rotational.
    pub kinetic_energy: f32,
    /// kg m/s
    pub momentum: D::Vector,
    /// kg m²/s, about the origin.
    pub angular_momentum: D::Angular,
}

impl<D: Space> Physics<'_, D> {
    /// The energy and the momenta of all dynamic bodies.
    pub fn totals(&self) -> Totals<D> {
        totals(&self.state)
    }
}

fn totals<D: Space>(state: &State<D>) -> Totals<D> {
    state.engine.stirred_bodies().fold(Totals::default(), |sum, (_, body)| {
        let (linear, angular) = (body.momentum(), body.angular_momentum());
        Totals {
            kinetic_energy: sum.kinetic_energy
                + 0.5 * (linear.dot(body.velocity()) + angular.dot(body.angular_velocity())),
            momentum: sum.momentum + linear,
            angular_momentum: sum.angular_momentum + angular + D::cross(body.center_of_mass(), linear),
        }
    })
}

/// Warns, and sends an [`EnergyJump`], when the kinetic energy changes suddenly. It is off by default.
///
/// It keeps quiet while the energy is as small as in the first moments of a fall.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Resource, Default, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EnergyMonitor {
    /// Whether it watches.
    pub enabled: bool,
    /// The change in one step, as a share of the energy before it, that counts as a jump. By default 0.2.
    pub jump_share: f32,
    /// Simulated seconds that must pass between warnings. By default 1.
    pub quiet_time: f32,
}

impl Default for EnergyMonitor {
    fn default() -> Self {
        Self { enabled: false, jump_share: 0.2, quiet_time: 1.0 }
    }
}

/// What the [`EnergyMonitor`] found.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct EnergyJump {
    /// The body whose energy changed most.
    pub entity: Entity,
    /// J, of all bodies, before the step.
    pub before: f32,
    /// J, after it.
    pub after: f32,
}

#[derive(Resource, Default)]
pub struct PhaseTimes<D: Space> {
    pub spent: [Duration; PHASES.len()],
    dimension: PhantomData<D>,
}

pub fn register<D: Space>(app: &mut App) {
    let paths = PhysicsDiagnostics::<D>::default();
    if let Some(mut store) = app.world_mut().get_resource_mut::<DiagnosticsStore>() {
        let totals =
            [(&paths.kinetic_energy, " J"), (&paths.momentum, " kg m/s"), (&paths.angular_momentum, " kg m²/s")];
        for (path, unit) in totals.into_iter().chain(paths.phases.iter().map(|phase| (&phase.1, " ms"))) {
            store.add(Diagnostic::new(path.clone()).with_suffix(unit));
        }
        app.insert_resource(paths);
    }
}

pub fn measure<D: Space>(
    state: Res<State<D>>,
    times: Res<PhaseTimes<D>>,
    paths: Res<PhysicsDiagnostics<D>>,
    mut store: ResMut<DiagnosticsStore>,
) {
    let (totals, time) = (totals(&state), Instant::now());
    let sums = [
        (&paths.kinetic_energy, totals.kinetic_energy),
        (&paths.momentum, totals.momentum.length()),
        (&paths.angular_momentum, totals.angular_momentum.length()),
    ];
    let phases = paths.phases.iter().zip(times.spent).map(|(phase, spent)| (&phase.1, spent.as_secs_f32() * 1e3));
    for (path, value) in sums.into_iter().chain(phases) {
        if let Some(diagnostic) = store.get_mut(path).filter(|diagnostic| diagnostic.is_enabled) {
            diagnostic.add_measurement(DiagnosticMeasurement { time, value: value.into() });
        }
    }
}

#[derive(Default)]
pub struct Watch {
    /// Of each body, at the simulated time of the last look.
    energies: EntityHashMap<f32>,
    seen_at: Option<f64>,
    warned_at: Option<f64>,
}

pub fn monitor<D: Space>(
    state: Res<State<D>>,
    (monitor, time): (Res<EnergyMonitor>, Res<PhysicsTime>),
    names: Query<NameOrEntity>,
    mut jumps: MessageWriter<EnergyJump>,
    mut watch: Local<Watch>,
) {
    let (engine, dt) = (&state.engine, time.delta_secs());
    let now: EntityHashMap<f32> =
        engine.stirred_bodies().map(|(_, body)| (Entity::from_bits(body.tag()), body.kinetic_energy())).collect();
    let old = std::mem::replace(&mut watch.energies, now);
    let follows_on = watch
        .seen_at
        .replace(engine.time())
        .is_some_and(|seen| (engine.time() - seen - f64::from(dt)).abs() < 0.5 * f64::from(dt));
    let (before, after): (f32, f32) = (old.values().sum(), watch.energies.values().sum());

    // In step n of a fall the energy grows by the share 2 / n, so anything slower than that step's speed is let pass.
    let settings = engine.settings();
    let speed = (settings.gravity.length() * dt * (2.5 / monitor.jump_share + 1.0)).max(0.1 * settings.length_unit);
    let mass: f32 = engine.stirred_bodies().map(|(_, body)| invert_or_zero(body.inverse_mass().inverse_mass)).sum();
    let is_jump = (after - before).abs() > monitor.jump_share * before.max(0.5 * mass * speed * speed);
    let is_due = watch.warned_at.is_none_or(|warned| (engine.time() - warned).abs() >= f64::from(monitor.quiet_time));
    let change = |entity: &Entity| (watch.energies.get(entity).unwrap_or(&0.0) - old.get(entity).unwrap_or(&0.0)).abs();
    if follows_on
        && is_jump
        && is_due
        && let Some(&entity) = watch.energies.keys().chain(old.keys()).max_by(|a, b| change(a).total_cmp(&change(b)))
    {
        let name = names.get(entity).map_or(entity.to_string(), |name| name.to_string());
        warn!("kinetic energy went from {before:.3} J to {after:.3} J in one step, and that of {name} changed most");
        jumps.write(EnergyJump { entity, before, after });
        watch.warned_at = Some(engine.time());
    }
}
