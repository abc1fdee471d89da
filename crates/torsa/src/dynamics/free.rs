//! One step of the bodies that have no contact and no joint.

use arrayvec::ArrayVec;

use super::decay::Decay;
use super::gyroscopic::GyroscopicBatch;
use super::integrator::{FreeBody, FreeState};
use super::verlet::VerletMemories;
use crate::base::BodyId;
use crate::math::wide::{Lanes, MAX_LANES, in_lanes};
use crate::math::{Dimension, Linear, Rotation, Spatial, Tensor};
use crate::model::{
    Bodies, Body, Damping, FieldSample, Fields, Integrator, Settings, SpinMemory, SpinSubsteps, WorldInverseMass,
};

pub struct FreeFlight<'a, D: Dimension> {
    pub settings: &'a Settings<D>,
    pub fields: &'a Fields<D>,
    pub memories: &'a VerletMemories<D>,
    /// The time at the start of the step.
    pub time: f64,
    pub dt: f32,
}

/// The velocity changes that damping subtracts in the step's last phase, each with its body's position.
pub type Dampings<D> = Vec<(u32, Spatial<D>)>;

/// A body that is to be advanced.
pub struct Flyer<'a, D: Dimension> {
    pub id: BodyId,
    pub body: &'a mut Body<D>,
    /// The body's position among the awake bodies.
    pub position: usize,
    pub spin_memory: &'a mut SpinMemory<D>,
}

impl<'a, D: Dimension> Flyer<'a, D> {
    fn of(id: BodyId, bodies: &'a mut Bodies<D>) -> Self {
        let (body, position, tables) = bodies.locate_mut(id);
        Self { id, body, position, spin_memory: &mut tables.spin_memories[position] }
    }

    /// The body's linear velocity, with its angular momentum if it tumbles, or else its angular velocity.
    #[inline(always)]
    fn drive(&self) -> Spatial<D> {
        let Body { velocity, rotation, has_flown, design, .. } = &*self.body;
        let Some(inertia) = &design.principal_inertia else { return *velocity };
        let known = self.spin_memory.momentum_at(velocity.angular).filter(|_| *has_flown);
        Spatial::new(velocity.linear, known.unwrap_or_else(|| inertia.momentum(*rotation, velocity.angular)))
    }
}

/// The linear and the angular decay of one step.
type Decays = [Decay; 2];

#[inline(always)]
fn scaled<D: Dimension>(value: Spatial<D>, [linear, angular]: &Decays, factor: impl Fn(&Decay) -> f32) -> Spatial<D> {
    Spatial::new(value.linear * factor(linear), value.angular * factor(angular))
}

impl<D: Dimension> FreeFlight<'_, D> {
    /// Advances bodies that no field couples to another. Adds those whose state blows up to `runaways`.
    #[inline(always)]
    pub fn advance_all<'b, L: Lanes>(
        &self,
        zero: L,
        bodies: impl Iterator<Item = Flyer<'b, D>>,
        dampings: &mut Dampings<D>,
        runaways: &mut Vec<BodyId>,
    ) {
        let mut batch = GyroscopicBatch::zeroed(zero);
        let mut waiting = ArrayVec::new();
        // Most bodies have the same damping, so its exponentials are reused from one body to the next.
        let mut damping = Damping::default();
        let mut decays = self.decays(damping);
        for flyer in bodies {
            let (id, body) = (flyer.id, &*flyer.body);
            let spin = body.velocity.angular;
            let momentum = flyer.drive().angular;
            let is_ballistic = self.is_ballistic(body);
            if self.settings.damping_of(body) != damping {
                damping = self.settings.damping_of(body);
                decays = self.decays(damping);
            }
            let turning_time = self.dt * decays[1].mean;
            let is_sound = match body.design.principal_inertia.as_ref().filter(|_| momentum != D::Angular::ZERO) {
                None if is_ballistic => {
                    let rotation = body.rotation.turned(spin * turning_time);
                    self.fly(flyer, rotation, spin, &decays, dampings)
                }
                Some(inertia) if is_ballistic => {
                    batch.set(waiting.len(), inertia, body.rotation, momentum, turning_time);
                    waiting.push((flyer, decays));
                    if waiting.len() == L::COUNT {
                        self.tumble(zero, &mut batch, &mut waiting, dampings, runaways);
                    }
                    continue;
                }
                _ => self.advance(flyer, &decays, dampings),
            };
            runaways.extend((!is_sound).then_some(id));
        }
        if !waiting.is_empty() {
            self.tumble(zero, &mut batch, &mut waiting, dampings, runaways);
        }
    }

    fn tumble<L: Lanes>(
        &self,
        zero: L,
        batch: &mut GyroscopicBatch<D, L>,
        waiting: &mut ArrayVec<(Flyer<D>, Decays), MAX_LANES>,
        dampings: &mut Dampings<D>,
        runaways: &mut Vec<BodyId>,
    ) {
        in_lanes!(zero, { batch.coast() });
        for (lane, (flyer, decays)) in waiting.drain(..).enumerate() {
            let (id, (rotation, spin, momentum)) = (flyer.id, batch.get(lane));
            *flyer.spin_memory = SpinMemory::new(spin, momentum);
            runaways.extend((!self.fly(flyer, rotation, spin, &decays, dampings)).then_some(id));
        }
    }

    #[inline(never)] // One copy serves every lane width.
    fn advance(&self, flyer: Flyer<D>, decays: &Decays, dampings: &mut Dampings<D>) -> bool {
        let (id, body) = (flyer.id, &*flyer.body);
        let mut members = [self.member(&flyer, decays)];
        let scheme = self.scheme(body);
        let count = self.substeps(body);
        let h = self.dt / count as f32;
        if self.fields.act_on(body) {
            self.advance_in_fields(scheme, count, &mut members, &[id], &|_| body);
        } else {
            (0..count).for_each(|_| scheme.advance(&mut members, h, |_: &mut [FreeBody<D>], _| {}));
        }
        self.finish(flyer, &members[0], decays, dampings)
    }

    /// Whether only a constant force and damping act on the body, under the default scheme, and one substep is enough.
    #[inline(always)]
    fn is_ballistic(&self, body: &Body<D>) -> bool {
        self.scheme(body) == Integrator::VelocityVerlet
            && body.load.angular == D::Angular::ZERO
            && !self.fields.act_on(body)
            && (self.substeps(body) == 1
                || body.design.is_isotropic() && self.settings.spin_substeps != SpinSubsteps::Precise)
    }

    /// Takes the exact step of a ballistic body, given its final rotation and undamped angular velocity.
    #[inline(always)]
    fn fly(
        &self,
        flyer: Flyer<D>,
        rotation: D::Rotation,
        spin: D::Angular,
        [linear, angular]: &Decays,
        dampings: &mut Dampings<D>,
    ) -> bool {
        let body = flyer.body;
        let kick = body.steady_acceleration(self.settings.gravity) * (0.5 * self.dt);
        let start = body.velocity;
        let shift = (start.linear * linear.mean + kick * linear.drift_fraction) * self.dt;
        let turn = (start.angular + spin) * (0.5 * self.dt * angular.mean);
        let velocity = Spatial::new(start.linear + kick + kick, spin);
        body.has_flown = true;
        body.is_held = false;
        let is_sound = body.arrive(Spatial::new(shift, turn), rotation, velocity);
        if is_sound && (linear.kept != 1.0 || angular.kept != 1.0) {
            let slowing = start.linear * (1.0 - linear.kept) + kick * (2.0 * (1.0 - linear.mean));
            dampings.push((flyer.position as u32, Spatial::new(slowing, spin * (1.0 - angular.kept))));
        }
        is_sound
    }

    /// Advances bodies that fields couple, given in order of id. They all use the first body's scheme.
    pub fn advance_together(
        &self,
        ids: &[BodyId],
        bodies: &mut Bodies<D>,
        dampings: &mut Dampings<D>,
        runaways: &mut Vec<BodyId>,
    ) {
        let mut member = |&id: &BodyId| {
            let flyer = Flyer::of(id, bodies);
            self.member(&flyer, &self.decays(self.settings.damping_of(flyer.body)))
        };
        let mut members: Vec<_> = ids.iter().map(&mut member).collect();
        let count = ids.iter().map(|&id| self.substeps(&bodies[id])).max().unwrap_or(1);
        self.advance_in_fields(self.scheme(&bodies[ids[0]]), count, &mut members, ids, &|id| &bodies[id]);
        for (&id, member) in ids.iter().zip(&members) {
            let decays = self.decays(self.settings.damping_of(&bodies[id]));
            if !self.finish(Flyer::of(id, bodies), member, &decays, dampings) {
                runaways.push(id);
            }
        }
    }

    fn advance_in_fields<'b>(
        &self,
        scheme: Integrator,
        count: u32,
        members: &mut [FreeBody<D>],
        ids: &[BodyId],
        body: &dyn Fn(BodyId) -> &'b Body<D>,
    ) {
        let h = self.dt / count as f32;
        for substep in 0..count {
            scheme.advance(members, h, |members: &mut [FreeBody<D>], into_substep: f32| {
                let elapsed = substep as f32 * h + into_substep;
                let time = self.time + f64::from(elapsed);
                for (place, &id) in ids.iter().enumerate() {
                    let sample = |id| match ids.binary_search(&id).map(|place| &members[place]) {
                        Ok(m) => FieldSample::of(body(id), time, m.stage.shift, m.stage.rotation, m.velocity(&m.stage)),
                        Err(_) => FieldSample::coasting(body(id), time, elapsed),
                    };
                    let load = self.fields.load((id, body(id)), &sample(id), ids, sample);
                    members[place].field_rate = members[place].response.apply(load);
                }
            });
        }
    }

    #[inline(always)]
    fn scheme(&self, body: &Body<D>) -> Integrator {
        let is_dragged_to_a_stop = || {
            let [linear, angular] = self.fields.drag_coefficients(body, body.velocity.linear);
            (linear * body.design.mass.inverse_mass).max(angular * body.design.mass.inverse_inertia.trace()) * self.dt
                > 1.0
        };
        // An explicit scheme would reverse such a body's velocity, and amplify it in every step.
        if self.fields.act_on(body) && is_dragged_to_a_stop() {
            return Integrator::BackwardEuler;
        }
        body.design.options.integrator.unwrap_or(self.settings.integrator)
    }

    #[inline(always)]
    fn substeps(&self, body: &Body<D>) -> u32 {
        self.settings.spin_substeps.count(body.velocity.angular.length(), self.dt)
    }

    #[inline(always)]
    fn decays(&self, damping: Damping) -> Decays {
        [Decay::new(damping.linear, self.dt), Decay::new(damping.angular, self.dt)]
    }

    /// Prepares a body for its scheme. The velocity and the forces are scaled so that it covers the same distance as
    /// the damped body.
    #[inline(always)]
    fn member(&self, flyer: &Flyer<D>, decays: &Decays) -> FreeBody<D> {
        let (id, body) = (flyer.id, &*flyer.body);
        let (linear, angular) = match body.design.principal_inertia {
            Some(_) => (body.design.linear_inverse_mass(), D::Inertia::diagonal(D::Angular::splat(1.0))),
            None => (body.design.linear_inverse_mass(), body.world_inverse_mass().angular),
        };
        let steady = Spatial::new(body.steady_acceleration(self.settings.gravity), angular.apply(body.load.angular));
        let drive = scaled(flyer.drive(), decays, |decay| decay.mean);
        let state = FreeState { shift: D::Vector::ZERO, rotation: body.rotation, drive };
        FreeBody {
            state,
            stage: state,
            principal_inertia: body.design.principal_inertia,
            response: WorldInverseMass {
                linear: linear * decays[0].drift_fraction,
                angular: angular * decays[1].drift_fraction,
            },
            steady_rate: scaled(steady, decays, |decay| decay.drift_fraction),
            field_rate: Spatial::ZERO,
            memory: self.memories.of(id).filter(|_| {
                body.has_flown && self.scheme(body) == Integrator::PositionVerlet && self.fields.act_on(body)
            }),
            sums: Default::default(),
        }
    }

    #[inline(always)]
    fn finish(&self, flyer: Flyer<D>, member: &FreeBody<D>, decays: &Decays, dampings: &mut Dampings<D>) -> bool {
        let mut state = member.state;
        let is_damped =
            decays[0].mean != 1.0 || decays[1].mean != 1.0 || decays[0].kept != 1.0 || decays[1].kept != 1.0;
        let mut decay = Spatial::ZERO;
        if is_damped {
            let start = flyer.drive();
            let gained = scaled(state.drive - scaled(start, decays, |d| d.mean), decays, |d| 1.0 / d.drift_fraction);
            let drive = scaled(start, decays, |d| d.kept) + scaled(gained, decays, |d| d.mean);
            state.drive = start + gained;
            decay = member.velocity(&state) - member.velocity(&FreeState { drive, ..state });
        }
        let (Flyer { id, body, position, spin_memory }, velocity) = (flyer, member.velocity(&state));
        let turn = (body.velocity.angular + velocity.angular - decay.angular) * (0.5 * self.dt);
        if !body.arrive(Spatial::new(state.shift, turn), state.rotation, velocity) {
            return false;
        }
        dampings.extend(is_damped.then_some((position as u32, decay)));
        body.is_held = false;
        body.has_flown = true;
        *spin_memory = SpinMemory::new(velocity.angular, state.drive.angular);
        if let Some(memory) = member.memory.filter(|_| self.fields.act_on(body)) {
            self.memories.remember(id, memory);
        }
        true
    }
}
