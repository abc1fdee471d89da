//! Water, wind and blasts.

use super::World;
use crate::base::tuning::REST_SPEED;
use crate::base::{BodyId, Checked, FluidId, InputError};
use crate::controllers::{BlastImpulse, Explosion, Fluid};
use crate::math::{Aabb, Dimension, Linear};
use crate::query::Filter;

impl<D: Dimension> World<D> {
    /// Adds water or wind.
    ///
    /// ```
    /// # use torsa::glam::*;
    /// # use torsa::*;
    /// # let mut world = World::<Dim2>::default();
    /// world.add_fluid(fluid::Fluid::water(Vec2::new(20.0, 5.0)))?;
    /// let ball = world.add_body(BodyKind::Dynamic, Pose::at(Vec2::NEG_Y), 0)?;
    /// world.add_collider(ball, ColliderOptions::new(Shape::ball(0.5)), 0)?;
    /// world.step(1.0 / 64.0, &SingleThread);
    /// assert!(world.body(ball).unwrap().velocity().y > 0.0);
    /// # Ok::<(), InputError>(())
    /// ```
    pub fn add_fluid(&mut self, fluid: Fluid<D>) -> Result<FluidId, InputError> {
        let fluid = self.mounted(fluid.checked()?)?;
        self.wake_within(&fluid.reach(), fluid.carrier);
        Ok(self.fluids.edit().insert(fluid))
    }

    /// Changes a fluid, and wakes the bodies in it.
    pub fn set_fluid(&mut self, id: FluidId, fluid: Fluid<D>) -> Result<(), InputError> {
        let fluid = self.mounted(fluid.checked()?)?;
        let old = self.fluid(id).ok_or_else(|| InputError::missing("fluid"))?;
        [old.reach(), fluid.reach()].iter().for_each(|bounds| self.wake_within(bounds, fluid.carrier));
        self.fluids.edit()[id] = fluid;
        Ok(())
    }

    /// Removes a fluid. Returns whether it existed.
    pub fn remove_fluid(&mut self, id: FluidId) -> bool {
        self.finish_step();
        let Some(fluid) = self.fluids.edit().remove(id) else { return false };
        self.wake_within(&fluid.reach(), fluid.carrier);
        if self.fluids.all().len() == 0 {
            self.model.bodies.split().1.iter_mut().for_each(|body| body.set_submerged_volume(0.0));
        }
        true
    }

    /// The fluid with this id, if it exists.
    pub fn fluid(&self, id: FluidId) -> Option<&Fluid<D>> {
        self.fluids.all().get(id)
    }

    /// Every fluid.
    pub fn fluids(&self) -> impl Iterator<Item = (FluidId, &Fluid<D>)> {
        self.fluids.all().iter()
    }

    /// Pushes bodies away from a blast, each according to its exposed area.
    /// Colliders that `filter` rejects neither shield others nor are pushed.
    pub fn explode(&mut self, explosion: Explosion<D>, filter: Filter<D>) -> Result<Vec<BlastImpulse<D>>, InputError> {
        explosion.check()?;
        self.finish_step();
        self.refresh_queries();
        let mut impulses = D::routines().explode(self, &explosion, filter);
        // An impulse that would give an invalid speed is refused, and the other bodies still get theirs.
        impulses.retain(|blast| self.apply_impulse(blast.body, blast.impulse, blast.angular_impulse).is_ok());
        Ok(impulses)
    }

    pub(super) fn find_blast_impulses(&mut self, explosion: &Explosion<D>, filter: Filter<D>) -> Vec<BlastImpulse<D>> {
        let explosion = explosion.moved_clear_of_surfaces(self.view(), filter);
        let candidates = explosion.candidates(self.view(), filter);
        let bodies = self.skins.get_or_make_all(&candidates, &self.model.bodies, &self.model.colliders);
        explosion.impulses(self.view(), bodies.into_iter(), filter)
    }

    /// Notes where a fluid is on its carrier.
    fn mounted(&mut self, mut fluid: Fluid<D>) -> Checked<Fluid<D>> {
        if let Some(id) = fluid.carrier {
            let body = self.editable(id)?;
            (fluid.mount, fluid.carrier_velocity) =
                (body.pose().relative(&fluid.pose), body.velocity_at(fluid.pose.position));
        }
        Ok(fluid)
    }

    /// Takes each fluid along with its carrier, before a step. One that changes by more than a resting body does wakes what is in it.
    pub(super) fn carry_fluids(&mut self) {
        let least_speed = REST_SPEED * self.model.settings.length_unit;
        let moves = self.fluids().filter_map(|(id, fluid)| {
            let body = self.model.bodies.get(fluid.carrier?)?;
            let pose = body.pose() * fluid.mount;
            let velocity = body.velocity_at(pose.position);
            let speed = velocity.length().max(fluid.carrier_velocity.length());
            let has_jumped = (pose.position - fluid.pose.position).length() > least_speed * self.clock.dt;
            let wakes = has_jumped || speed > least_speed || body.angular_velocity().length() > REST_SPEED;
            ((pose, velocity) != (fluid.pose, fluid.carrier_velocity)).then_some((id, pose, velocity, wakes))
        });
        for (id, pose, velocity, wakes) in moves.collect::<Vec<_>>() {
            let fluid = &mut self.fluids.edit()[id];
            let (before, carrier) = (fluid.reach(), fluid.carrier);
            (fluid.pose, fluid.carrier_velocity) = (pose, velocity);
            [before, fluid.reach()].iter().filter(|_| wakes).for_each(|bounds| self.wake_within(bounds, carrier));
        }
    }

    fn wake_within(&mut self, bounds: &Aabb<D>, except: Option<BodyId>) {
        self.finish_step();
        let mut found = Vec::new();
        self.view().for_each_moving_in(bounds, |collider| found.push(collider.body));
        found.sort_unstable();
        found.into_iter().filter(|&id| Some(id) != except).for_each(|id| self.wake_movable(id));
    }
}
