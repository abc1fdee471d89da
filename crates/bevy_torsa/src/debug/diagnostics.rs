//! Energy, momentum and the time of each phase as Bevy diagnostics.

use std::marker::PhantomData;
use std::time::Duration;

use bevy::diagnostic::{Diagnostic, DiagnosticMeasurement, DiagnosticPath, DiagnosticsStore};
use bevy::platform::time::Instant;
use bevy::prelude::*;
use torsa::Linear;

use crate::sync::State;
use crate::{Physics, PhysicsSystems, Space};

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

/// The paths of the 2D diagnostics.
#[cfg(feature = "2d")]
pub type PhysicsDiagnostics2d = PhysicsDiagnostics<torsa::Dim2>;

/// The paths of the 3D diagnostics.
#[cfg(feature = "3d")]
pub type PhysicsDiagnostics3d = PhysicsDiagnostics<torsa::Dim3>;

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

/// Sums over the dynamic 2D bodies.
#[cfg(feature = "2d")]
pub type Totals2d = Totals<torsa::Dim2>;

/// Sums over the dynamic 3D bodies.
#[cfg(feature = "3d")]
pub type Totals3d = Totals<torsa::Dim3>;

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

#[derive(Resource, Default)]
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
    let totals = totals(&state);
    let time = Instant::now();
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
