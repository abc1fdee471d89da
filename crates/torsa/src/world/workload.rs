//! Measures of a step's workload and its timing.

use super::World;
use crate::base::{BodyId, Profile, profile};
use crate::math::Dimension;

/// Awake bodies that touch or are joined, and so are solved together.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Island<'a> {
    /// The island's bodies. Any that have been removed since the step are still listed.
    pub bodies: &'a [BodyId],
    /// The number of contacts, including speculative ones.
    pub contacts: usize,
    /// The number of joints.
    pub joints: usize,
    /// The number of substeps that the island's step is divided into.
    pub substeps: u32,
}

impl<D: Dimension> World<D> {
    /// The islands that the last step solved. A body that touches nothing is in none.
    ///
    /// ```
    /// # use torsa::glam::*;
    /// # use torsa::*;
    /// # let mut world = World::<Dim2>::default();
    /// let ground = world.add_body(BodyKind::Static, Pose::IDENTITY, 0)?;
    /// world.add_collider(ground, ColliderOptions::new(Shape::half_space(Vec2::Y)), 0)?;
    /// for center in [Vec2::new(0.0, 0.5), Vec2::new(0.0, 1.5), Vec2::new(5.0, 0.5)] {
    ///     let body = world.add_body(BodyKind::Dynamic, Pose::at(center), 0)?;
    ///     world.add_collider(body, ColliderOptions::new(Shape::cuboid(Vec2::ONE)), 0)?;
    /// }
    /// world.step(1.0 / 64.0, &SingleThread);
    /// assert_eq!(world.islands().map(|island| island.bodies.len()).max(), Some(2));
    /// assert_eq!(world.islands().count(), 2);
    /// // The endless ground is paired with each box.
    /// assert_eq!(world.pair_count(), 4);
    /// # Ok::<(), InputError>(())
    /// ```
    pub fn islands(&self) -> impl Iterator<Item = Island<'_>> {
        let layout = self.graph.layout();
        layout.islands.iter().map(|island| Island {
            bodies: &layout.bodies[island.bodies.clone()],
            contacts: island.contacts,
            joints: island.joints,
            substeps: island.plan.substeps,
        })
    }

    /// Takes a [step](Self::step) on the calling thread, and times its stages. The work is split as a new world would
    /// split it for this many `threads`, which shows how much of it they could share. It reads the system's clock,
    /// which WebAssembly lacks.
    ///
    /// ```
    /// use torsa::profile::Stage;
    ///
    /// let profile = torsa::World::<torsa::Dim3>::default().profile_step(1.0 / 64.0, 8);
    /// // An empty world has nothing to share.
    /// assert_eq!(profile.serial_time(Stage::Solver), profile.time(Stage::Solver));
    /// ```
    pub fn profile_step(&mut self, dt: f32, threads: usize) -> Profile {
        profile(threads, |workers| self.step(dt, workers))
    }

    /// The number of pairs of colliders that the broad phase tracks, whether awake or asleep.
    pub fn pair_count(&self) -> usize {
        self.contacts.pairs().len()
    }
}
