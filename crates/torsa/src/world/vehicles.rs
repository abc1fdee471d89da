//! Making bodies into vehicles, and driving them.

use super::World;
use crate::base::{BodyId, InputError};
use crate::controllers::{Vehicle, VehicleControls, VehicleOptions};
use crate::math::{Dimension, check};
use crate::model::BodyKind;

impl<D: Dimension> World<D> {
    /// Gives a 3D body wheels, or changes those that it has. The wheels do nothing while the body is kinematic.
    pub fn set_vehicle(&mut self, chassis: BodyId, options: VehicleOptions<D>) -> Result<(), InputError> {
        options.check()?;
        let kind = self.editable(chassis)?.design.options.kind;
        check::require(kind != BodyKind::Static, "vehicle's body", kind, "make it dynamic")?;
        if self.vehicles.set(&self.model, chassis, options) {
            self.wake_movable(chassis);
        }
        Ok(())
    }

    /// Sets a vehicle's controls, which hold until they are set again.
    pub fn drive(&mut self, chassis: BodyId, controls: VehicleControls) -> Result<(), InputError> {
        controls.check()?;
        self.finish_step();
        if self.vehicles.set_controls(chassis, controls).ok_or_else(|| InputError::missing("vehicle"))? {
            self.wake_movable(chassis);
        }
        Ok(())
    }

    /// Removes a body's wheels. Returns whether it had any.
    pub fn remove_vehicle(&mut self, chassis: BodyId) -> bool {
        self.finish_step();
        let Some(vehicle) = self.vehicles.remove(chassis) else { return false };
        self.wake_movable(chassis);
        for hit in vehicle.wheels().iter().filter_map(|wheel| wheel.contact()) {
            self.collider(hit.collider).map(|collider| collider.body).into_iter().for_each(|id| self.wake_movable(id));
        }
        true
    }

    /// The vehicle that a body is the chassis of, if any.
    pub fn vehicle(&self, chassis: BodyId) -> Option<&Vehicle<D>> {
        self.vehicles.get(chassis)
    }

    /// Every vehicle, with its chassis.
    pub fn vehicles(&self) -> impl Iterator<Item = (BodyId, &Vehicle<D>)> {
        self.vehicles.iter()
    }
}
