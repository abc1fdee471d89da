//! Vehicles whose wheels are casts, and not bodies.

mod contact;
mod differential;
mod drivetrain;
mod ground;
mod list;
mod options;
mod rows;
mod setup;
mod steering;
mod tyre;
mod wheel;
mod wheel_options;

use smallvec::SmallVec;

use crate::base::tuning::{EARTH_GRAVITY, REST_SPEED};
use crate::base::{BodyId, prefetch};
use crate::math::{Dimension, Linear, Rotation, invert_or_zero};
use crate::model::{Body, Model};
use crate::query::QueryView;
use contact::WheelContact;
use drivetrain::{Drive, Drivetrain};
use ground::{Ground, Strut, Struts};
pub use list::Vehicles;
pub use options::{Engine, Gearbox, VehicleControls, VehicleOptions};
use setup::Setup;
pub use wheel::Wheel;
pub use wheel_options::{GripCurve, Suspension, Tyre, WheelCast, WheelOptions};

/// Slip is measured against at least this speed, in m/s.
const CRAWLING_SPEED: f32 = 2.0;

/// A vehicle, as a [`World`](crate::World) holds it.
#[derive(Clone, Debug)]
pub struct Vehicle<D: Dimension> {
    chassis: BodyId,
    options: VehicleOptions<D>,
    controls: VehicleControls,
    setup: Setup<D>,
    wheels: Vec<Wheel<D>>,
    drivetrain: Drivetrain,
    /// The torques and the brake inputs that the wheels receive in this step.
    drive: Drive,
    /// The gravity that the springs bear at rest, in m/s².
    gravity: f32,
    /// The length of a substep, in s.
    substep: f32,
    length_unit: f32,
    /// The steering position, from -1 to 1, which moves towards that of the controls.
    steering: f32,
    speed: f32,
    /// Whether the vehicle takes part in this step.
    is_running: bool,
}

fn ahead<D: Dimension>() -> D::Vector {
    -D::Vector::axis(2)
}

impl<D: Dimension> Vehicle<D> {
    fn new(id: BodyId, chassis: &Body<D>, options: VehicleOptions<D>) -> Self {
        let speed = chassis.velocity.linear.dot(chassis.rotation.rotate(ahead::<D>()));
        Self {
            chassis: id,
            wheels: options.wheels.iter().map(|wheel| Wheel::new(wheel, speed)).collect(),
            drivetrain: Drivetrain::new(&options.engine),
            drive: Drive::default(),
            gravity: 0.0,
            substep: 0.0,
            length_unit: 1.0,
            options,
            controls: VehicleControls::default(),
            setup: Setup::default(),
            steering: 0.0,
            speed,
            is_running: false,
        }
    }

    /// Replaces the options. Existing wheels keep their state, by index, and any new ones start out rolling.
    fn edit(&mut self, options: VehicleOptions<D>) {
        self.wheels.truncate(options.wheels.len());
        self.wheels.extend(options.wheels[self.wheels.len()..].iter().map(|wheel| Wheel::new(wheel, self.speed)));
        self.wheels.iter_mut().zip(&options.wheels).for_each(|(wheel, options)| wheel.rest_position = options.position);
        self.drivetrain.gear = self.drivetrain.gear.min(options.gearbox.ratios.len() as i32);
        self.setup = Setup::default();
        self.options = options;
    }

    /// The vehicle's options.
    pub fn options(&self) -> &VehicleOptions<D> {
        &self.options
    }

    /// The driver's current controls.
    pub fn controls(&self) -> VehicleControls {
        self.controls
    }

    /// The wheels' states, in the same order as in the options.
    pub fn wheels(&self) -> &[Wheel<D>] {
        &self.wheels
    }

    /// The current gear: -1 for reverse, 0 for neutral, and 1 upwards for the forward gears.
    pub fn gear(&self) -> i32 {
        self.drivetrain.gear
    }

    /// The engine's speed, in revolutions per minute.
    pub fn rpm(&self) -> f32 {
        self.drivetrain.rpm
    }

    /// The forward speed relative to the ground that the vehicle stands on, in m/s.
    pub fn speed(&self) -> f32 {
        self.speed
    }

    /// Prefetches the data that the vehicle's step reads.
    fn prefetch(&self, model: &Model<D>) {
        self.wheels.iter().for_each(|wheel| prefetch(wheel, usize::MAX));
        self.options.wheels.iter().for_each(|wheel| prefetch(wheel, usize::MAX));
        self.setup.wheels.iter().for_each(|wheel| prefetch(wheel, usize::MAX));
        prefetch(self.options.gearbox.ratios.as_ptr(), usize::MAX);
        prefetch(self.options.engine.curve.as_ptr(), usize::MAX);
        prefetch(&model.bodies[self.chassis], usize::MAX);
    }

    /// Finds the wheels' ground and their torques for the coming step.
    fn begin_step(&mut self, view: QueryView<D>, dt: f32) {
        let model = view.model;
        let (chassis, unit) = (&model.bodies[self.chassis], model.settings.length_unit);
        self.setup.refresh(&self.options, chassis, unit);
        let gravity = (model.settings.gravity * chassis.design.options.gravity_scale).length();
        let gravity = if gravity > 0.0 { gravity } else { EARTH_GRAVITY * unit };
        (self.gravity, self.length_unit) = (gravity, unit);
        self.steer(chassis, model, gravity, dt);

        let Self { options, setup, wheels, .. } = self;
        let up = chassis.rotation.rotate(D::Vector::axis(1));
        let mut struts = SmallVec::<[Strut<D>; 4]>::new();
        for ((options, setup), wheel) in options.wheels.iter().zip(&setup.wheels).zip(&*wheels) {
            struts.push(Strut { options, setup, ground: None, heading: chassis.rotation.rotate(wheel.heading()) });
        }
        Struts { view, chassis, up, dt }.find_grounds(&mut struts);
        for (strut, wheel) in struts.iter().zip(&mut *wheels) {
            wheel.stand_on(strut.ground.as_ref(), strut.options.travel(), chassis, model);
            // A body that is welded to the chassis cannot hold it up.
            let is_own =
                |ground: &Ground<D>| chassis.is_welded_to(&model.bodies[model.colliders[ground.hit.collider].body]);
            let ground = strut.ground.filter(|ground| !is_own(ground));
            wheel.rows = ground.map(|ground| WheelContact::new((model, chassis, options), strut, &ground, wheel, dt));
        }
        drop(struts);
        self.speed = ground_velocity(wheels, chassis, model).dot(chassis.rotation.rotate(ahead::<D>()));
        self.drive = self.drivetrain.step((options, setup), &self.controls, wheels, self.speed, [dt, unit]);
        if self.grounds().next().is_none() {
            self.spin_in_the_air(dt);
        }
    }

    /// The body under each wheel that has rows.
    fn grounds(&self) -> impl Iterator<Item = BodyId> {
        self.wheels.iter().filter_map(|wheel| Some(wheel.rows.as_ref()?.ground))
    }

    /// Whether the driver or the wheels keep the vehicle awake.
    fn is_active(&self, length_unit: f32) -> bool {
        // A wheel that grips turns only as the chassis moves, and the chassis has its own sleep timer.
        let is_turning = |(wheel, options): (&Wheel<D>, &WheelOptions<D>)| {
            wheel.solution.is_sliding && (wheel.spin * options.radius).abs() > REST_SPEED * length_unit
        };
        self.controls.throttle != 0.0
            || self.steering != self.controls.steering.clamp(-1.0, 1.0)
            || self.wheels.iter().zip(&self.options.wheels).any(is_turning)
    }
}

/// The velocity of the chassis relative to the bodies that its wheels stand on.
fn ground_velocity<D: Dimension>(wheels: &[Wheel<D>], chassis: &Body<D>, model: &Model<D>) -> D::Vector {
    let grounds = wheels.iter().filter_map(|wheel| model.colliders.get(wheel.ground?.0.collider));
    let (sum, count) =
        grounds.map(|collider| &model.bodies[collider.body]).fold((D::Vector::ZERO, 0.0), |(sum, count), ground| {
            (sum + ground.velocity.at_arm(chassis.center - ground.center), count + 1.0)
        });
    chassis.velocity.linear - sum * invert_or_zero(count)
}
