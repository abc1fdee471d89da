//! Stepping a scene without a window.

use std::num::NonZeroUsize;
use std::time::Duration;

use bevy_torsa::Space;
use serde::Serialize;
use torsa::glam::{Quat, Vec2, Vec3};
use torsa::profile::Profile;
use torsa::{BodyId, Character, Dim2, Dim3, Dimension, Pose, Workers, World};

use crate::layout::Layout;
use crate::{Contents, Scene, SceneError};

/// The host that steps a [`Simulation`]. Both hosts give the same states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Host {
    /// A headless Bevy app with the plugin, one fixed step in each update.
    Bevy,
    /// The engine alone.
    Bare,
}

/// The pose of a body's origin and the velocities of its centre of mass, in m, m/s and rad/s.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[expect(missing_docs, reason = "the fields are the scene file's keys")]
pub enum BodyState {
    /// The state of a 2D body, whose rotation is in radians.
    #[non_exhaustive]
    Plane { position: Vec2, rotation: f32, velocity: Vec2, angular_velocity: f32 },
    #[non_exhaustive]
    Space { position: Vec3, rotation: Quat, velocity: Vec3, angular_velocity: Vec3 },
}

pub trait Stepper {
    fn step(&mut self);
    fn profile_step(&mut self, _threads: usize) -> Option<Profile> {
        self.step();
        None
    }
    fn states(&self) -> Vec<BodyState>;
}

/// A running scene.
///
/// ```
/// # use std::num::NonZeroUsize;
/// # use torsa_scene::{BodyState, Host, Simulation};
/// # let text = r#"{ "dimension": 2, "hz": 64, "steps": 64, "gravity": [0, -10], "bodies": [{ "shape": { "ball": 1 } }] }"#;
/// # let scene = torsa_scene::Scene::parse(text.as_bytes())?;
/// let mut simulation = Simulation::new(&scene, Host::Bare, NonZeroUsize::MIN)?;
/// (0..scene.steps()).for_each(|_| simulation.step());
/// assert!(matches!(simulation.states()[0], BodyState::Plane { position, .. } if (position.y + 5.0).abs() < 1e-3));
/// # Ok::<(), torsa_scene::SceneError>(())
/// ```
pub struct Simulation(Box<dyn Stepper>);

impl Simulation {
    /// Sets up a scene. Bevy has one thread pool per process, and the first app decides its size.
    pub fn new(scene: &Scene, host: Host, threads: NonZeroUsize) -> Result<Self, SceneError> {
        let dt = Duration::from_secs_f64(1.0 / scene.hz).as_secs_f32();
        Ok(Self(match (host, &scene.contents) {
            (Host::Bevy, _) => Box::new(crate::headless::Headless::new(scene, threads)),
            (Host::Bare, Contents::Plane(layout)) => Box::new(Bare::new(layout, dt, threads, plane_state)?),
            (Host::Bare, Contents::Space(layout)) => Box::new(Bare::new(layout, dt, threads, space_state)?),
        }))
    }

    /// Takes one fixed step.
    pub fn step(&mut self) {
        self.0.step();
    }

    /// Takes one fixed step with [`World::profile_step`]. Only [`Host::Bare`] returns a profile, which covers the
    /// default world.
    pub fn profile_step(&mut self, threads: usize) -> Option<Profile> {
        self.0.profile_step(threads)
    }

    /// Returns the states of the bodies, in the file's order.
    pub fn states(&self) -> Vec<BodyState> {
        self.0.states()
    }
}

fn plane_state(Pose { position, rotation }: Pose<Dim2>, velocity: Vec2, angular_velocity: f32) -> BodyState {
    BodyState::Plane { position, rotation: rotation.as_radians(), velocity, angular_velocity }
}

fn space_state(Pose { position, rotation }: Pose<Dim3>, velocity: Vec3, angular_velocity: Vec3) -> BodyState {
    BodyState::Space { position, rotation, velocity, angular_velocity }
}

struct Bare<D: Dimension> {
    worlds: Vec<BareWorld<D>>,
    dt: f32,
    pool: Pool,
    state: StateOf<D>,
}

type StateOf<D> = fn(Pose<D>, <D as Dimension>::Vector, <D as Dimension>::Angular) -> BodyState;

struct BareWorld<D: Dimension> {
    world: World<D>,
    /// Each body, with the state that it keeps if it is disabled.
    bodies: Vec<(BodyId, BodyState)>,
    characters: Vec<(BodyId, Character<D>)>,
}

impl<D: Space> BareWorld<D> {
    fn new(layout: &Layout<D>, state: StateOf<D>) -> Result<Self, SceneError> {
        // Bevy stores a collider's or a fluid's rotation in a `Transform`, which rounds it through a quaternion. The
        // same rounding is applied here, so that both hosts agree.
        let mut layout = layout.clone();
        for collider in layout.bodies.iter_mut().flat_map(|body| &mut body.colliders) {
            collider.pose.rotation = D::from_quat(D::to_quat(collider.pose.rotation)).0;
        }
        for (fluid, _) in &mut layout.fluids {
            fluid.pose.rotation = D::from_quat(D::to_quat(fluid.pose.rotation)).0;
        }
        let (mut world, ids) = layout.build()?;
        let listed = || ids.iter().copied().zip(&layout.bodies);
        let characters: Vec<_> = listed().filter_map(|(id, body)| Some((id, *body.character.as_deref()?))).collect();
        if !characters.is_empty() {
            world.refresh_queries();
        }
        let bodies = listed().map(|(id, body)| (id, state(body.pose, body.velocity, body.angular_velocity))).collect();
        Ok(Self { world, bodies, characters })
    }
}

impl<D: Dimension> BareWorld<D> {
    fn move_characters(&mut self, dt: f32) {
        // A character whose move is refused, such as a disabled one, stays where it is.
        self.characters.iter_mut().for_each(|(id, character)| _ = self.world.move_character(*id, character, dt));
    }
}

impl<D: Space> Bare<D> {
    fn new(layout: &Layout<D>, dt: f32, threads: NonZeroUsize, state: StateOf<D>) -> Result<Self, SceneError> {
        let worlds = layout.all().map(|layout| BareWorld::new(layout, state)).collect::<Result<_, _>>()?;
        let helpers =
            (threads.get() > 1).then(|| rayon_core::ThreadPoolBuilder::new().num_threads(threads.get() - 1).build());
        let helpers = helpers
            .transpose()
            .map_err(|error| SceneError::new("", format!("cannot be given its threads: {error}")))?;
        Ok(Self { worlds, dt, pool: Pool(helpers), state })
    }
}

impl<D: Dimension> Bare<D> {
    fn step_from(&mut self, first: usize) {
        for bare in &mut self.worlds[first..] {
            bare.move_characters(self.dt);
            bare.world.step(self.dt, &self.pool);
        }
    }
}

impl<D: Dimension> Stepper for Bare<D> {
    fn step(&mut self) {
        self.step_from(0);
    }

    fn profile_step(&mut self, threads: usize) -> Option<Profile> {
        self.step_from(1);
        self.worlds[0].move_characters(self.dt);
        Some(self.worlds[0].world.profile_step(self.dt, threads))
    }

    fn states(&self) -> Vec<BodyState> {
        let now = |body: &torsa::Body<D>| (self.state)(body.pose(), body.velocity(), body.angular_velocity());
        let all = self
            .worlds
            .iter()
            .flat_map(|bare| bare.bodies.iter().map(|&(id, at_start)| (bare.world.body(id), at_start)));
        all.map(|(body, at_start)| body.map_or(at_start, now)).collect()
    }
}

/// The worker threads that run alongside the calling thread.
struct Pool(Option<rayon_core::ThreadPool>);

impl Workers for Pool {
    fn count(&self) -> usize {
        1 + self.0.as_ref().map_or(0, |pool| pool.current_num_threads())
    }

    fn run(&self, copies: usize, job: &(dyn Fn() + Sync)) {
        let Some(pool) = &self.0 else { return job() };
        pool.in_place_scope(|scope| {
            (1..copies).for_each(|_| scope.spawn(|_| job()));
            job();
        });
    }
}
