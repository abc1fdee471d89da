//! Energy, momentum and the time of each phase as Bevy diagnostics.

use std::marker::PhantomData;
use std::time::Duration;

use bevy::diagnostic::{Diagnostic, DiagnosticMeasurement, DiagnosticPath, DiagnosticsStore};
use bevy::platform::time::Instant;
use bevy::prelude::*;
use torsa::Linear;

use crate::sync::{DEFAULT_WORLD, State};
use crate::{Physics, PhysicsSystems, Space};

const PHASES: [(PhysicsSystems, &str); 6] = [
    (PhysicsSystems::Prepare, "prepare"),
    (PhysicsSystems::Detect, "detect"),
    (PhysicsSystems::Integrate, "integrate"),
    (PhysicsSystems::Resolve, "resolve"),
    (PhysicsSystems::Damp, "damp"),
    (PhysicsSystems::WriteBack, "write_back"),
];

/// The paths of a world's diagnostics, which are measured in each step if the app has `DiagnosticsPlugin`.
///
/// They are `physics_2d/` or `physics_3d/`, then `kinetic_energy`, `momentum`, `angular_momentum` or `time/<phase>`.
/// The resource holds the paths of the default world, whose times are those of all worlds together.
///
/// ```
/// # use bevy::diagnostic::DiagnosticsStore;
/// # use bevy::prelude::*;
/// # use bevy_torsa::PhysicsDiagnostics3d;
/// fn show_energy(store: Res<DiagnosticsStore>, paths: Res<PhysicsDiagnostics3d>) {
///     info!("{:?} J", store.get_measurement(&paths.kinetic_energy).map(|energy| energy.value));
/// }
/// # bevy::ecs::system::assert_is_system(show_energy);
/// ```
#[derive(Resource, Clone)]
#[non_exhaustive]
pub struct PhysicsDiagnostics<D: Space> {
    /// The kinetic energy, linear plus rotational, in J.
    pub kinetic_energy: DiagnosticPath,
    /// The magnitude of the total linear momentum, in kg m/s.
    pub momentum: DiagnosticPath,
    /// The magnitude of the total angular momentum about the origin, in kg m²/s.
    pub angular_momentum: DiagnosticPath,
    /// The time that each phase of the step took, in ms.
    pub phases: Vec<(PhysicsSystems, DiagnosticPath)>,
    dimension: PhantomData<D>,
}

/// The paths of the 2D diagnostics.
#[cfg(feature = "2d")]
pub type PhysicsDiagnostics2d = PhysicsDiagnostics<torsa::Dim2>;

/// The paths of the 3D diagnostics.
#[cfg(feature = "3d")]
pub type PhysicsDiagnostics3d = PhysicsDiagnostics<torsa::Dim3>;

impl<D: Space> Default for PhysicsDiagnostics<D> {
    fn default() -> Self {
        Self::named("")
    }
}

impl<D: Space> PhysicsDiagnostics<D> {
    /// The paths of the world whose diagnostics have this name. The name follows the dimension in each path.
    ///
    /// Such a world times only the engine's four phases.
    pub fn named(world: &str) -> Self {
        let path = |name: &str| {
            let whole = format!("physics_{}/{world}/{name}", D::SUFFIX);
            DiagnosticPath::from_components(whole.split('/').filter(|part| !part.is_empty()))
        };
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
    /// The kinetic energy, linear plus rotational, in J.
    pub kinetic_energy: f32,
    /// The linear momentum, in kg m/s.
    pub momentum: D::Vector,
    /// The angular momentum about the origin, in kg m²/s.
    pub angular_momentum: D::Angular,
}

/// Sums over the dynamic 2D bodies.
#[cfg(feature = "2d")]
pub type Totals2d = Totals<torsa::Dim2>;

/// Sums over the dynamic 3D bodies.
#[cfg(feature = "3d")]
pub type Totals3d = Totals<torsa::Dim3>;

impl<D: Space> Physics<'_, D> {
    /// The energy and the momenta of all dynamic bodies.
    pub fn totals(&self) -> Totals<D> {
        totals(self.engine())
    }
}

fn totals<D: Space>(engine: &torsa::World<D>) -> Totals<D> {
    engine.active_bodies().fold(Totals::default(), |sum, (_, body)| {
        let (linear, angular) = (body.momentum(), body.angular_momentum());
        Totals {
            kinetic_energy: sum.kinetic_energy
                + 0.5 * (linear.dot(body.velocity()) + angular.dot(body.angular_velocity())),
            momentum: sum.momentum + linear,
            angular_momentum: sum.angular_momentum + angular + D::cross(body.center_of_mass(), linear),
        }
    })
}

#[derive(Resource, Clone, Default)]
pub struct PhaseTimes<D: Space> {
    spent: [Duration; PHASES.len()],
    dimension: PhantomData<D>,
}

impl<D: Space> PhaseTimes<D> {
    pub fn record(&mut self, phase: PhysicsSystems, spent: Duration) {
        if let Some(index) = PHASES.iter().position(|&(listed, _)| listed == phase) {
            self.spent[index] = spent;
        }
    }
}

/// The diagnostics of a world that has a name for them.
#[derive(Clone)]
pub struct Measurements<D: Space> {
    name: String,
    paths: PhysicsDiagnostics<D>,
    pub times: PhaseTimes<D>,
}

impl<D: Space> Measurements<D> {
    pub fn rename(own: &mut Option<Box<Self>>, name: Option<&str>) {
        if own.as_ref().map(|own| own.name.as_str()) != name {
            let new = |name: &str| Self { name: name.into(), paths: PhysicsDiagnostics::named(name), times: default() };
            *own = name.filter(|name| !name.is_empty()).map(new).map(Box::new);
        }
    }
}

impl<D: Space> PhysicsDiagnostics<D> {
    fn add_to(&self, store: &mut DiagnosticsStore) {
        let totals = [(&self.kinetic_energy, " J"), (&self.momentum, " kg m/s"), (&self.angular_momentum, " kg m²/s")];
        for (path, unit) in totals.into_iter().chain(self.phases.iter().map(|phase| (&phase.1, " ms"))) {
            store.add(Diagnostic::new(path.clone()).with_suffix(unit));
        }
    }

    fn measure(&self, engine: &torsa::World<D>, times: &PhaseTimes<D>, store: &mut DiagnosticsStore) {
        let totals = totals(engine);
        let time = Instant::now();
        let sums = [
            (&self.kinetic_energy, totals.kinetic_energy),
            (&self.momentum, totals.momentum.length()),
            (&self.angular_momentum, totals.angular_momentum.length()),
        ];
        let phases = self.phases.iter().zip(times.spent).map(|(phase, spent)| (&phase.1, spent.as_secs_f32() * 1e3));
        for (path, value) in sums.into_iter().chain(phases) {
            if let Some(diagnostic) = store.get_mut(path).filter(|diagnostic| diagnostic.is_enabled) {
                diagnostic.add_measurement(DiagnosticMeasurement { time, value: value.into() });
            }
        }
    }
}

pub fn register<D: Space>(app: &mut App) {
    let paths = PhysicsDiagnostics::<D>::default();
    if let Some(mut store) = app.world_mut().get_resource_mut::<DiagnosticsStore>() {
        paths.add_to(&mut store);
        app.insert_resource(paths);
    }
}

pub fn measure<D: Space>(
    state: Res<State<D>>,
    times: Res<PhaseTimes<D>>,
    paths: Res<PhysicsDiagnostics<D>>,
    mut store: ResMut<DiagnosticsStore>,
) {
    paths.measure(&state.worlds[DEFAULT_WORLD].engine, &times, &mut store);
    for world in state.worlds.iter().filter(|world| world.is_stepping()) {
        let Some(Measurements { paths, times, .. }) = world.measurements.as_deref() else { continue };
        if store.get(&paths.kinetic_energy).is_none() {
            paths.add_to(&mut store);
        }
        paths.measure(&world.engine, times, &mut store);
    }
}
