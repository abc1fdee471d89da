//! The vehicles of a world.

use smallvec::SmallVec;

use super::{Vehicle, VehicleControls, VehicleOptions};
use crate::base::{BodyId, Scratch, Workers, prefetch, run_length, share_runs};
use crate::controllers::StepLoad;
use crate::math::Dimension;
use crate::math::PrecisePoint;
use crate::model::{Clock, Model};
use crate::query::QueryView;

/// The fewest and the most that one thread takes at a time.
const LEAST_RUN: usize = 8;
const RUN: usize = 64;

#[derive(Clone, Default)]
pub struct Vehicles<D: Dimension> {
    /// In order of their chassis' ids.
    all: Vec<Vehicle<D>>,
    /// For each run of them, so that their order does not depend on the threads.
    loads: Scratch<Vec<Vec<StepLoad<D>>>>,
}

impl<D: Dimension> Vehicles<D> {
    fn place(&self, chassis: BodyId) -> Result<usize, usize> {
        self.all.binary_search_by_key(&chassis, |vehicle| vehicle.chassis)
    }

    pub fn shift_origin(&mut self, origin: PrecisePoint<D>) {
        for (hit, _) in self.all.iter_mut().flat_map(|vehicle| &mut vehicle.wheels).flat_map(|wheel| &mut wheel.ground)
        {
            hit.point = PrecisePoint::new(hit.point) - origin;
        }
    }

    pub fn get(&self, chassis: BodyId) -> Option<&Vehicle<D>> {
        Some(&self.all[self.place(chassis).ok()?])
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (BodyId, &Vehicle<D>)> {
        self.all.iter().map(|vehicle| (vehicle.chassis, vehicle))
    }

    /// Returns whether that changed anything.
    pub fn set(&mut self, model: &Model<D>, chassis: BodyId, options: VehicleOptions<D>) -> bool {
        match self.place(chassis) {
            Ok(place) if self.all[place].options == options => return false,
            Ok(place) => self.all[place].edit(options),
            Err(place) => self.all.insert(place, Vehicle::new(chassis, &model.bodies[chassis], options)),
        }
        true
    }

    /// Returns whether they differ from the last, if there is such a vehicle.
    pub fn set_controls(&mut self, chassis: BodyId, controls: VehicleControls) -> Option<bool> {
        let place = self.place(chassis).ok()?;
        Some(std::mem::replace(&mut self.all[place].controls, controls) != controls)
    }

    pub fn remove(&mut self, chassis: BodyId) -> Option<Vehicle<D>> {
        Some(self.all.remove(self.place(chassis).ok()?))
    }

    pub fn tags_mut(&mut self) -> impl Iterator<Item = &mut u64> {
        self.all.iter_mut().flat_map(|vehicle| &mut vehicle.options.wheels).map(|wheel| &mut wheel.tag)
    }

    /// Lists the sleeping vehicles whose ground has gone, changed or woken.
    pub fn list_disturbed(&self, model: &Model<D>, disturbed: &mut Vec<BodyId>) {
        let is_asleep = |chassis: BodyId| !model.bodies.is_awake(chassis) && model.bodies[chassis].is_movable;
        for vehicle in self.all.iter().filter(|vehicle| is_asleep(vehicle.chassis)) {
            let mut grounds = vehicle.wheels.iter().filter_map(|wheel| wheel.ground);
            let is_as_it_was = grounds.all(|(hit, revision)| {
                let collider = model.colliders.get(hit.collider);
                collider.is_some_and(|it| it.revision == revision && !model.bodies.is_awake(it.body))
            });
            disturbed.extend((!is_as_it_was).then_some(vehicle.chassis));
        }
    }

    /// Lists what the awake ones do to their chassis and to the ground in the coming step.
    pub fn find_loads(
        &mut self,
        view: QueryView<D>,
        clock: Clock,
        workers: &dyn Workers,
        loads: &mut Vec<StepLoad<D>>,
    ) {
        let bodies = &view.model.bodies;
        let run = run_length(workers, self.all.len(), LEAST_RUN, RUN);
        self.loads.resize_with(self.all.len().div_ceil(run), Vec::new);
        let runs = self.all.chunks_mut(run).zip(self.loads.iter_mut());
        share_runs(workers, &mut Scratch::default(), runs, |(): &mut (), (vehicles, loads)| {
            for place in 0..vehicles.len() {
                vehicles.get(place + 2).into_iter().for_each(|later| prefetch(later, usize::MAX));
                vehicles.get(place + 1).into_iter().for_each(|next| next.prefetch(view.model));
                let vehicle = &mut vehicles[place];
                let can_roll = bodies[vehicle.chassis].mass.inverse_mass > 0.0;
                vehicle.is_running = can_roll && bodies.is_awake(vehicle.chassis);
                if vehicle.is_running {
                    vehicle.step(view, clock, loads);
                } else if !can_roll {
                    vehicle.wheels.iter_mut().for_each(|wheel| (wheel.ground, wheel.load) = (None, 0.0));
                }
            }
        });
        self.loads.iter_mut().for_each(|found| loads.append(found));
    }

    /// Once the bodies have been advanced.
    pub fn end_step(&mut self, model: &mut Model<D>, dt: f32) {
        for vehicle in self.all.iter_mut().filter(|vehicle| vehicle.is_running) {
            let chassis = &model.bodies[vehicle.chassis];
            vehicle.disturbance.observe(chassis.velocity, dt);
            for (wheel, options) in vehicle.wheels.iter_mut().zip(&vehicle.options.wheels) {
                wheel.end_step(options.travel(), chassis, model, dt);
            }
            // It and a dynamic ground are in two islands, and each would wake the other unless they fell asleep together.
            let grounds = vehicle.wheels.iter().filter_map(|wheel| wheel.contact());
            let grounds =
                grounds.map(|hit| model.colliders[hit.collider].body).filter(|&id| model.bodies[id].is_movable);
            let company: SmallVec<[_; 8]> = grounds.chain([vehicle.chassis]).collect();
            let own = if vehicle.is_active(model.settings.length_unit) { 0.0 } else { f32::MAX };
            let rest_time = company.iter().map(|&id| model.bodies[id].rest_time).fold(own, f32::min);
            company.into_iter().for_each(|id| model.bodies[id].rest_time = rest_time);
        }
    }
}
