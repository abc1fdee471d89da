//! The vehicles of a world.

use std::sync::Mutex;

use super::{Vehicle, VehicleControls, VehicleOptions, Wheel};
use crate::base::{BodyId, ColliderId, Scratch, Work, Workers, prefetch, run_length, share_runs};
use crate::math::{Aabb, Dimension, Linear, PrecisePoint};
use crate::model::Model;
use crate::query::QueryView;

#[derive(Clone, Default)]
pub struct Vehicles<D: Dimension> {
    /// The vehicles, in order of their chassis' ids.
    all: Vec<Vehicle<D>>,
    /// One entry for each wheel that has rows in this step: its vehicle's index among the running ones, its
    /// ground and its chassis.
    controlled: Vec<(u32, [BodyId; 2])>,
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

    /// Adds or edits a vehicle, and returns whether anything changed.
    pub fn set(&mut self, model: &Model<D>, chassis: BodyId, options: VehicleOptions<D>) -> bool {
        match self.place(chassis) {
            Ok(place) if self.all[place].options == options => return false,
            Ok(place) => self.all[place].edit(options),
            Err(place) => self.all.insert(place, Vehicle::new(chassis, &model.bodies[chassis], options)),
        }
        true
    }

    /// Sets a vehicle's controls, and returns whether they changed, or `None` if there is no such vehicle.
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
        let is_asleep = |chassis: BodyId| !model.bodies.is_awake(chassis) && model.bodies[chassis].design.is_movable;
        for vehicle in self.all.iter().filter(|vehicle| is_asleep(vehicle.chassis)) {
            let mut grounds = vehicle.wheels.iter().filter_map(|wheel| wheel.ground);
            let is_as_it_was = grounds.all(|(hit, revision)| {
                let collider = model.colliders.get(hit.collider);
                collider.is_some_and(|it| it.revision == revision && !model.bodies.is_awake(it.body))
            });
            disturbed.extend((!is_as_it_was).then_some(vehicle.chassis));
        }
    }

    /// The chassis of the vehicles that have a wheel on a collider, each with a box around the reach of its wheels.
    pub fn standing_on<'a>(
        &'a self,
        model: &'a Model<D>,
        ground: ColliderId,
    ) -> impl Iterator<Item = (BodyId, Aabb<D>)> + 'a {
        let is_on_it = move |wheel: &Wheel<D>| wheel.ground.is_some_and(|(hit, _)| hit.collider == ground);
        self.all.iter().filter(move |vehicle| vehicle.wheels.iter().any(is_on_it)).map(|vehicle| {
            let reaches = vehicle.options.wheels.iter().map(|it| it.position.length() + it.radius + it.travel());
            let origin = model.bodies[vehicle.chassis].pose().position;
            (vehicle.chassis, Aabb::centered(origin, D::Vector::splat(reaches.fold(0.0, f32::max))))
        })
    }

    /// Begins the step of the awake vehicles that have not begun it, and lists the sleeping bodies that they stand on.
    pub fn begin_step(&mut self, view: QueryView<D>, dt: f32, workers: &dyn Workers, grounds: &mut Vec<BodyId>) {
        let bodies = &view.model.bodies;
        let run = run_length(workers, self.all.len(), Work::Heavy);
        share_runs(workers, &mut Scratch::default(), self.all.chunks_mut(run), |(): &mut (), vehicles| {
            for place in 0..vehicles.len() {
                vehicles.get(place + 2).into_iter().for_each(|later| prefetch(later, usize::MAX));
                vehicles.get(place + 1).into_iter().for_each(|next| next.prefetch(view.model));
                let vehicle = &mut vehicles[place];
                if bodies[vehicle.chassis].design.mass.inverse_mass == 0.0 {
                    vehicle.wheels.iter_mut().for_each(|wheel| (wheel.ground, wheel.forces) = (None, [0.0; 4]));
                } else if bodies.is_awake(vehicle.chassis) && !std::mem::replace(&mut vehicle.is_running, true) {
                    vehicle.begin_step(view, dt);
                }
            }
        });
        self.controlled.clear();
        for (vehicle, number) in self.all.iter().filter(|vehicle| vehicle.is_running).zip(0..) {
            self.controlled.extend(vehicle.grounds().map(|ground| (number, [ground, vehicle.chassis])));
            grounds.extend(vehicle.grounds().filter(|&id| bodies[id].design.is_movable && !bodies.is_awake(id)));
        }
    }

    pub fn controlled(&self) -> &[(u32, [BodyId; 2])] {
        &self.controlled
    }

    /// Lends the solver the `controlled` list, and the running vehicles that it indexes.
    pub fn lend(&mut self) -> (&[(u32, [BodyId; 2])], Vec<Mutex<&mut Vehicle<D>>>) {
        (&self.controlled, self.all.iter_mut().filter(|vehicle| vehicle.is_running).map(Mutex::new).collect())
    }

    /// Ends the step, once the bodies have been advanced.
    /// Lists the chassis that their drivers or their wheels keep awake.
    pub fn end_step(&mut self, model: &Model<D>, dt: f32, driven: &mut Vec<BodyId>) {
        self.controlled.clear();
        for vehicle in self.all.iter_mut().filter(|vehicle| vehicle.is_running) {
            let chassis = &model.bodies[vehicle.chassis];

            for (wheel, options) in vehicle.wheels.iter_mut().zip(&vehicle.options.wheels) {
                wheel.end_step(options.travel(), chassis, model, dt);
            }
            vehicle.is_running = false;
            if vehicle.is_active(model.settings.length_unit) {
                driven.push(vehicle.chassis);
            }
        }
    }
}
