//! One draw of a family: its world, and the laws that it broke.
//!
//! Families speak in metres. Only this file knows the world's length unit.

use torsa::{BodyId, Event, JointId, JointOptions, Settings, SingleThread, World};

use super::prelude::*;
use super::recording::{BodyState, JointState};

/// Hz
const USUAL_RATES: [u32; 4] = [50, 60, 64, 120];

/// What a game may choose differently, without any change to the laws.
#[derive(Clone, Copy)]
pub struct Conditions {
    /// Hz, in place of the family's choice.
    pub rate: Option<u32>,
    pub length_unit: f32,
}

impl Conditions {
    pub const USUAL: Self = Self { rate: None, length_unit: 1.0 };
}

/// Bodies and joints are known by their place in the order of adding.
pub struct Scene<D: Dimension> {
    world: World<D>,
    conditions: Conditions,
    rate: u32,
    step_divisor: u32,
    bodies: Vec<BodyId>,
    joints: Vec<JointId>,
    breaches: Vec<String>,
    /// The greatest of its figures, each as a fraction of its limit.
    worst_ratio: f32,
}

impl<D: Dimension> Scene<D> {
    pub fn new(conditions: Conditions, step_divisor: u32, random: &mut Random) -> Self {
        let rate = random.pick(&USUAL_RATES);
        let (bodies, joints, breaches) = Default::default();
        let mut scene = Self {
            world: World::default(),
            conditions,
            rate,
            step_divisor,
            bodies,
            joints,
            breaches,
            worst_ratio: 0.0,
        };
        scene.tune(|settings| settings.length_unit = conditions.length_unit);
        scene.set_gravity(xy(0.0, -G));
        scene
    }

    fn tune(&mut self, edit: impl FnOnce(&mut Settings<D>)) {
        self.world.set_settings((*self.world.settings()).with(edit)).unwrap();
    }

    fn in_units(&self, metres: Vec3) -> D::Vector {
        to_vector::<D>(metres * self.conditions.length_unit)
    }

    fn in_metres(&self, units: D::Vector) -> Vec3 {
        from_vector::<D>(units) / self.conditions.length_unit
    }

    /// Hz
    pub fn rate(&self) -> f32 {
        self.conditions.rate.unwrap_or(self.rate) as f32
    }

    pub fn set_gravity(&mut self, gravity: Vec3) {
        let gravity = self.in_units(gravity);
        self.tune(|settings| settings.gravity = gravity);
    }

    pub fn forbid_sleep(&mut self) {
        self.tune(|settings| settings.sleeping = false);
    }

    pub fn add(&mut self, thing: Thing<D>) -> usize {
        let pose = Pose::new(self.in_units(thing.position), thing.rotation);
        let id = self.world.add_body(thing.options, pose, 0).unwrap();
        let mut collider = thing.collider;
        collider.shape = collider.shape.scaled(self.in_units(Vec3::ONE));
        self.world.add_collider(id, collider, 0).unwrap();
        if (thing.velocity, thing.spin) != (Vec3::ZERO, Vec3::ZERO) {
            self.world.set_velocity(id, self.in_units(thing.velocity), to_angular::<D>(thing.spin)).unwrap();
        }
        self.bodies.push(id);
        self.bodies.len() - 1
    }

    /// At a point of the world, with the world's axes. A first body of `None` is the world.
    pub fn join(&mut self, first: Option<usize>, second: usize, kind: JointKind<D>, at: Vec3) -> usize {
        self.join_frames(first, second, kind, [at; 2], D::Rotation::NONE)
    }

    /// With an anchor for each body, and axes for both, all given in the world.
    pub fn join_frames(
        &mut self,
        first: Option<usize>,
        second: usize,
        kind: JointKind<D>,
        anchors: [Vec3; 2],
        axes: D::Rotation,
    ) -> usize {
        let (first, second) = (first.map(|body| self.bodies[body]), self.bodies[second]);
        let frames = [(first, anchors[0]), (Some(second), anchors[1])].map(|(body, anchor)| {
            let pose = body.map_or(Pose::IDENTITY, |id| self.world.body(id).unwrap().pose());
            Pose::new(pose.inverse_transform_point(self.in_units(anchor)), pose.rotation.inverted().compose(axes))
        });
        let options = JointOptions::new(scaled_joint(kind, self.conditions.length_unit), frames);
        self.joints.push(self.world.add_joint(first, second, options, 0).unwrap());
        self.joints.len() - 1
    }

    /// N
    pub fn set_break_force(&mut self, joint: usize, force: f32) {
        let mut options = self.world.joint(self.joints[joint]).unwrap().options().clone();
        options.break_force = force * self.conditions.length_unit;
        self.world.set_joint(self.joints[joint], options).unwrap();
    }

    /// N s, through the centre of mass.
    pub fn strike(&mut self, body: usize, impulse: Vec3) {
        self.world.apply_impulse(self.bodies[body], self.in_units(impulse), D::Angular::ZERO).unwrap();
    }

    /// kg
    pub fn mass(&self, body: usize) -> f32 {
        self.world.body(self.bodies[body]).unwrap().mass()
    }

    /// kg, of all the dynamic bodies.
    pub fn total_mass(&self) -> f32 {
        (0..self.bodies.len()).map(|body| self.mass(body)).sum()
    }

    /// N, of all the dynamic bodies, on Earth.
    pub fn weight(&self) -> f32 {
        G * self.total_mass()
    }

    /// Runs for the nearest whole number of steps.
    pub fn run(&mut self, seconds: f32) -> Recording {
        let dt = 1.0 / (self.rate() * self.step_divisor as f32);
        let mut frames = vec![self.frame(0.0)];
        let mut runaways = 0;
        for step in 1..=(seconds * self.rate()).round() as u32 {
            for _ in 0..self.step_divisor {
                self.world.step(dt, &SingleThread);
                runaways += self.world.drain_events().filter(|event| matches!(event, Event::Runaway { .. })).count();
            }
            frames.push(self.frame(step as f32 / self.rate()));
        }
        self.at_most("runaway bodies", runaways as f32, 0.0);
        self.breaches.extend(self.world.validate().err());
        Recording { frames }
    }

    fn frame(&self, time: f32) -> Frame {
        let unit = self.conditions.length_unit;
        let mut energy = 0.0;
        let bodies = self.bodies.iter().map(|&id| {
            let body = self.world.body(id).unwrap();
            let potential = -body.mass() * self.world.settings().gravity.dot(body.center_of_mass());
            energy += (f64::from(body.kinetic_energy()) + f64::from(potential)) / f64::from(unit * unit);
            BodyState {
                position: self.in_metres(body.pose().position),
                velocity: self.in_metres(body.velocity()),
                spin: from_angular::<D>(body.angular_velocity()),
                is_awake: self.world.is_awake(id),
            }
        });
        let bodies = bodies.collect();
        let joints = self.joints.iter().map(|&id| {
            let kind = scaled_joint(self.world.joint(id)?.options().kind.clone(), 1.0 / unit);
            let [first, second] = self.world.joint_frames(id)?;
            let offset = self.in_metres(first.inverse_transform_point(second.position));
            Some(JointState::new(&kind, offset, first.rotation.inverted().compose(second.rotation)))
        });
        Frame { time, energy, bodies, joints: joints.collect() }
    }

    /// States a law. A figure that is not a number breaks it.
    pub fn at_most(&mut self, what: &str, figure: f32, limit: f32) {
        self.worst_ratio = worst([self.worst_ratio, if figure == 0.0 { 0.0 } else { figure / limit }]);
        if figure > limit || figure.is_nan() {
            self.breaches.push(format!("{what} {figure:.3e}, over {limit:.3e}"));
        }
    }

    /// Guards a law that standing still would also keep.
    pub fn at_least(&mut self, what: &str, figure: f32, limit: f32) {
        if figure < limit || figure.is_nan() {
            self.breaches.push(format!("{what} {figure:.3e}, under {limit:.3e}"));
        }
    }

    pub fn worst_ratio(&self) -> f32 {
        self.worst_ratio
    }

    pub fn breaches(&self) -> &[String] {
        &self.breaches
    }
}

/// With every length in it multiplied by `unit`.
fn scaled_joint<D: Dimension>(mut kind: JointKind<D>, unit: f32) -> JointKind<D> {
    let scale_slide = |axis: &mut JointAxis| {
        axis.limits = axis.limits.map(|limits| limits.map(|limit| limit * unit));
        axis.spring = axis.spring.map(|spring| spring.towards(spring.target * unit));
        if let Some(motor) = &mut axis.motor {
            motor.target = motor.target.map(|target| target * unit);
            motor.speed *= unit;
            motor.max_force *= unit;
        }
    };
    let scale_turn = |axis: &mut JointAxis| axis.motor.iter_mut().for_each(|motor| motor.max_force *= unit * unit);
    match &mut kind {
        JointKind::Fixed => {}
        JointKind::Hinge(axis) => scale_turn(axis),
        JointKind::Slider(axis) | JointKind::Distance(axis) => scale_slide(axis),
        JointKind::Wheel(axes) => {
            scale_slide(&mut axes[0]);
            axes[1..].iter_mut().for_each(scale_turn);
        }
        JointKind::Ball { twist, motor, .. } => {
            scale_turn(twist);
            motor.iter_mut().for_each(|motor| motor.max_torque *= unit * unit);
        }
        other => panic!("no family uses {other:?}"),
    }
    kind
}
