//! The plugin, and the order of a step.

use std::marker::PhantomData;

use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;

use crate::bevy_version::OnInsert;
use crate::components::internal::{SettingsResource, WorldComponent};
use crate::debug::diagnostics::{self, PhaseTimes};
use crate::sync::{State, body_options, origin, to_engine};
use crate::*;

/// The phases of a step, which run in this order in `FixedUpdate`.
///
/// A system that is in one of these sets, or is ordered after it, runs right after that phase. It reads poses and
/// velocities as the phase left them, and the rest of the step goes on from what it writes to them. Any other edit from
/// after `Forces`, such as a new collider, a force or a kinematic body's velocity, takes effect in the next step. A
/// system with no such order runs before the step.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// fn blow(mut bodies: Query<&mut Forces2d>) {
///     bodies.iter_mut().for_each(|mut forces| forces.apply(Vec2::X * 3.0));
/// }
///
/// App::new().add_systems(FixedUpdate, blow.in_set(PhysicsSystems::Forces));
/// # bevy::ecs::system::assert_is_system(blow);
/// ```
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PhysicsSystems {
    /// Syncs new, changed and removed entities to the engine, and brings poses and masses up to date.
    Prepare,
    /// The set for your systems that apply forces and steer bodies. What they change takes effect in this step. The set
    /// is skipped while every world is paused.
    Forces,
    /// Syncs what `Forces` changed, and finds pairs and contact points. See [`ContactEditor`].
    Detect,
    /// Advances the free bodies with their integrators.
    Integrate,
    /// Advances touching and jointed bodies in substeps, and stops fast ones from tunnelling.
    Resolve,
    /// Applies damping and speed limits, and puts bodies to sleep.
    Damp,
    /// Writes components and `Transform`s, and sends events and diagnostics.
    WriteBack,
    /// Draws gizmos, on a frame's last fixed step only.
    DebugDraw,
}

/// One dimension's systems within a phase, identified by its number of axes. 2D runs first, since a schedule may forbid
/// unordered systems, as that of `bevy_ggrs` does.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct InDimension(pub PhysicsSystems, pub usize);

/// The 2D or 3D physics plugin. Use it as [`Physics2dPlugin`] or [`Physics3dPlugin`]; both can be in one app.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// let mut app = App::new();
/// app.add_plugins((MinimalPlugins, Physics2dPlugin::default().with_length_unit(100.0)));
/// assert_eq!(app.world().resource::<PhysicsSettings2d>().gravity.y.round(), -981.0);
/// ```
pub struct PhysicsPlugin<D: Space> {
    schedule: InternedScheduleLabel,
    length_unit: Option<f32>,
    dimension: PhantomData<D>,
}

/// The plugin for 2D physics, in the xy plane.
#[cfg(feature = "2d")]
pub type Physics2dPlugin = PhysicsPlugin<torsa::Dim2>;

/// The plugin for 3D physics.
#[cfg(feature = "3d")]
pub type Physics3dPlugin = PhysicsPlugin<torsa::Dim3>;

impl<D: Space> Default for PhysicsPlugin<D> {
    fn default() -> Self {
        Self { schedule: FixedUpdate.intern(), length_unit: None, dimension: PhantomData }
    }
}

impl<D: Space> PhysicsPlugin<D> {
    /// Steps in another schedule, using that schedule's `Time`. Only the fixed schedules are interpolated.
    pub fn in_schedule(self, schedule: impl ScheduleLabel) -> Self {
        Self { schedule: schedule.intern(), ..self }
    }

    /// Sets how many units make a metre, such as 100 for a game in pixels.
    ///
    /// It scales every tolerance and the default gravity. Every metre that you give or read is then one of your units,
    /// including those within N and J, but not those in a density. Settings that you insert take it too, unless they
    /// name a unit other than 1.
    pub fn with_length_unit(self, units_per_metre: f32) -> Self {
        Self { length_unit: Some(units_per_metre), ..self }
    }
}

/// The state that the 2D and 3D plugins share.
#[derive(Resource, Default)]
struct Shared {
    schedules: Vec<InternedScheduleLabel>,
    /// For each dimension, the function that brings its engine up to date.
    syncs: Vec<fn(&mut World)>,
}

/// A command that lets queries see, at once, what has been spawned or moved since the last step.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// fn build_wall(mut commands: Commands) {
///     commands.spawn(Collider2d::rectangle(1.0, 4.0));
///     commands.queue(RefreshPhysics);
/// }
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct RefreshPhysics;

impl Command for RefreshPhysics {
    type Out = ();

    fn apply(self, world: &mut World) {
        let syncs = world.get_resource::<Shared>().map(|shared| shared.syncs.clone());
        syncs.into_iter().flatten().for_each(|sync| sync(world));
    }
}

fn register_types<D: Space>(app: &mut App) {
    macro_rules! register {
        ($($type:ty),+) => {{ $(app.register_type::<$type>();)+ }};
    }
    // A body needs these in a saved game too, and Bevy registers them only with a feature that a server may lack.
    register!(Transform, GlobalTransform, TransformTreeChanged, ChildOf, Children, Name);
    register!(D::RigidBody, D::Position, D::Orientation, D::Velocity, D::AngularVelocity, D::Forces);
    register!(InverseMass, D::InverseInertia, D::ComputedCenterOfMass);
    register!(D::Collider, Sensor, CollisionLayers, D::OneWay, D::SurfaceVelocity);
    register!(Density, Friction, Restitution, RollingResistance);
    register!(D::Joint, D::ForceField, ActsOn, D::Character, PhysicsDisabled);
    register!(D::Crouch, D::TargetPose, body::ReportsSleep, body::Sleeping);
    register!(collision::ImpactThreshold, collision::PartMaterials, collision::Touching);
    register!(D::Fluid, D::Explosion, D::PrecisePosition, worlds::PhysicsOrigin, worlds::WorldOrigin);
    #[cfg(feature = "3d")]
    register!(
        vehicle::Vehicle3d,
        vehicle::VehicleControls,
        vehicle::VehicleState,
        vehicle::Wheel3d,
        vehicle::WheelState
    );
    register!(D::Settings, D::PhysicsWorld, worlds::InWorld, PhysicsTime, EnergyMonitor);
    body_options::register::<D>(app);
    #[cfg(feature = "serialize")]
    stored::register(app);
}

impl<D: Space> PhysicsPlugin<D> {
    fn is_fixed(&self) -> bool {
        [
            FixedFirst.intern(),
            FixedPreUpdate.intern(),
            FixedUpdate.intern(),
            FixedPostUpdate.intern(),
            FixedLast.intern(),
        ]
        .contains(&self.schedule)
    }

    fn add_shared(&self, app: &mut App) {
        use PhysicsSystems::*;
        app.init_resource::<step::AnyWorldSteps>()
            .init_resource::<order::WatchedPhases>()
            .init_resource::<PhysicsTime>()
            .init_resource::<PhysicsProblems>()
            .init_resource::<EnergyMonitor>();
        app.add_message::<JointBroke>().add_message::<EnergyJump>().add_message::<fluid::Blasted>();
        let mut shared = app.world_mut().get_resource_or_init::<Shared>();
        shared.syncs.push(|world| {
            // In the middle of a step, the components are behind the engine.
            if !world.resource::<State<D>>().is_in_step {
                to_engine::sync_to_engine::<D>(world);
            }
        });
        if shared.schedules.contains(&self.schedule) {
            return;
        }
        shared.schedules.push(self.schedule);
        let is_fixed = self.is_fixed();
        let is_last = move |time: Option<Res<Time<Fixed>>>| {
            !is_fixed || time.is_none_or(|time| time.overstep() < time.timestep())
        };
        let sets = (
            Prepare,
            Forces.run_if(step::is_stepping),
            Detect,
            Integrate,
            Resolve,
            Damp,
            WriteBack,
            DebugDraw.run_if(is_last),
        );
        app.configure_sets(self.schedule, sets.chain()).add_systems(self.schedule, step::begin_tick.in_set(Prepare));
        for part in [Prepare, Detect, Integrate, Resolve, Damp, WriteBack, DebugDraw] {
            app.configure_sets(self.schedule, (InDimension(part, 2), InDimension(part, 3)).chain().in_set(part));
        }
        app.edit_schedule(self.schedule, order::install);
        #[cfg(feature = "tuning")]
        tuning::install(app, self.schedule);
    }
}

impl<D: Space> Plugin for PhysicsPlugin<D> {
    fn build(&self, app: &mut App) {
        D::installers()[0](self, app);
    }

    fn finish(&self, app: &mut App) {
        D::installers()[1](self, app);
    }
}

impl<D: Space> PhysicsPlugin<D> {
    pub(crate) fn install(&self, app: &mut App) {
        if let Some(unit) = self.length_unit {
            app.add_observer(move |_: OnInsert<D::Settings>, mut settings: ResMut<D::Settings>| {
                *settings = settings.clone().in_unit(unit);
            });
            app.add_observer(move |event: OnInsert<D::PhysicsWorld>, mut worlds: Query<&mut D::PhysicsWorld>| {
                if let Ok(mut world) = worlds.get_mut(event.entity) {
                    let (settings, _) = world.parts_mut();
                    *settings = settings.clone().in_unit(unit);
                }
            });
        }
        let settings = app.world().get_resource::<D::Settings>().cloned().unwrap_or_default();
        app.insert_resource(settings).init_resource::<State<D>>().init_resource::<PhaseTimes<D>>();
        let default_world = *worlds::DefaultWorld::of(app.world_mut());
        app.world_mut().resource_mut::<State<D>>().open_world(default_world);
        self.add_shared(app);
        D::add_messages(app);
        to_engine::watch::<D>(app);
        origin::install::<D>(app);
        register_types::<D>(app);
        components::collider_shape::add_collider_shapes(app, D::AXES);
        #[cfg(feature = "3d")]
        if D::AXES == 3 {
            ragdolls::install(app);
        }

        let systems = (
            step::prepare::<D>.in_set(InDimension(PhysicsSystems::Prepare, D::AXES)).after(step::begin_tick),
            step::detect::<D>.in_set(InDimension(PhysicsSystems::Detect, D::AXES)),
            step::integrate::<D>.in_set(InDimension(PhysicsSystems::Integrate, D::AXES)),
            step::resolve::<D>.in_set(InDimension(PhysicsSystems::Resolve, D::AXES)),
            step::damp::<D>.in_set(InDimension(PhysicsSystems::Damp, D::AXES)),
            step::write_back::<D>.in_set(InDimension(PhysicsSystems::WriteBack, D::AXES)),
        );
        app.add_systems(self.schedule, systems);
        if self.is_fixed() {
            use RunFixedMainLoopSystems::{AfterFixedMainLoop, BeforeFixedMainLoop};
            app.add_systems(
                RunFixedMainLoop,
                (
                    step::before_fixed_steps::<D>.in_set(BeforeFixedMainLoop),
                    step::after_fixed_steps::<D>.in_set(AfterFixedMainLoop),
                ),
            );
        }
        #[cfg(feature = "gizmos")]
        app.init_resource::<PhysicsGizmos>().register_type::<PhysicsGizmos>().register_type::<worlds::WorldGizmos>();
    }

    /// Installs the parts that depend on other plugins, which are known only once all have been built.
    pub(crate) fn install_extras(&self, app: &mut App) {
        diagnostics::register::<D>(app);
        #[cfg(all(feature = "2d", feature = "3d"))]
        {
            debug::problems::watch_strays::<torsa::Dim2>(app);
            debug::problems::watch_strays::<torsa::Dim3>(app);
        }
        #[cfg(feature = "gizmos")]
        debug::gizmos::add::<D>(app, self.schedule);
        #[cfg(feature = "mesh")]
        components::mesh::add_scene_colliders(app, D::AXES);
        #[cfg(feature = "gltf")]
        if D::AXES == 3 {
            gltf::install(app);
        }
    }
}
