//! Writing what vehicles and their wheels did in a step.

use bevy::prelude::*;
use torsa::{Dim3, Hit};

use crate::sync::frame::compose;
use crate::sync::{Simulation, State};
use crate::vehicle::{VehicleState, WheelContact, WheelState};

pub fn write_vehicles(
    state: Res<State<Dim3>>,
    mut dashboards: Query<&mut VehicleState>,
    mut wheels: Query<(&mut WheelState, &mut Transform)>,
) {
    let stepped = state.worlds.iter().filter(|world| world.is_stepping());
    let vehicles = stepped.flat_map(|world| world.engine.vehicles().map(move |(id, vehicle)| (world, id, vehicle)));
    for (Simulation { engine, entities, .. }, id, vehicle) in
        vehicles.filter(|&(world, id, _)| world.engine.is_awake(id))
    {
        if let Ok(mut dashboard) = dashboards.get_mut(entities[id.index()]) {
            dashboard.set_if_neq(VehicleState { speed: vehicle.speed(), gear: vehicle.gear(), rpm: vehicle.rpm() });
        }
        for (wheel, options) in vehicle.wheels().iter().zip(&vehicle.options().wheels) {
            let entity = Entity::from_bits(options.tag);
            let (Ok((mut shown, mut transform)), Some(mount)) = (wheels.get_mut(entity), state.wheels.get(&entity))
            else {
                continue;
            };
            let contact = wheel.contact().and_then(|hit| {
                let Hit { point, normal, part, .. } = hit;
                let collider = engine.collider(hit.collider)?;
                let material = collider.options().part_materials.index_of(part);
                Some(WheelContact { collider: Entity::from_bits(collider.tag()), point, normal, part, material })
            });
            shown.set_if_neq(WheelState {
                contact,
                load: wheel.load(),
                compression: wheel.compression(),
                steering_angle: wheel.steering_angle(),
                spin: wheel.spin(),
                slip: wheel.slip(),
                slip_angle: wheel.slip_angle(),
            });
            let pose = wheel.pose();
            (transform.translation, transform.rotation) =
                mount.parent.localize(pose.position, compose(pose.rotation, mount.rest.0.rotation));
            // The plugin's own tick keeps this write from being mistaken for a user's edit.
            transform.set_last_changed(state.ticks.written);
        }
    }
}
