//! A world to experiment in. Everything is given in 3D, and the plane drops z.

use std::ops::{Deref, DerefMut};

pub use torsa::glam::{Quat, Vec3, vec3};
pub use torsa::*;
pub use torsa::{Linear, Rotation, Tensor};

pub const G: f32 = 9.81;
pub const DT: f32 = 1.0 / 64.0;

pub fn v<D: Dimension>(x: f32, y: f32, z: f32) -> D::Vector {
    D::Vector::from_fn(|axis| [x, y, z][axis])
}

pub fn about_z<D: Dimension>(angle: f32) -> D::Angular {
    D::Angular::axis(D::Angular::LEN - 1) * angle
}

pub fn at<D: Dimension>(x: f32, y: f32) -> Pose<D> {
    Pose::at(v::<D>(x, y, 0.0))
}

pub fn turned<D: Dimension>(x: f32, y: f32, angle: f32) -> Pose<D> {
    Pose::new(v::<D>(x, y, 0.0), D::Rotation::exp(about_z::<D>(angle)))
}

pub fn block<D: Dimension>(x: f32, y: f32, z: f32) -> ColliderOptions<D> {
    ColliderOptions::new(Shape::cuboid(v::<D>(x, y, z)))
}

pub fn cube<D: Dimension>(size: f32) -> ColliderOptions<D> {
    block(size, size, size)
}

pub fn ball<D: Dimension>(radius: f32) -> ColliderOptions<D> {
    ColliderOptions::new(Shape::ball(radius))
}

/// Edits a value in passing.
pub trait With: Sized {
    fn with(mut self, edit: impl FnOnce(&mut Self)) -> Self {
        edit(&mut self);
        self
    }
}

impl<T> With for T {}

pub fn surfaced<D: Dimension>(collider: ColliderOptions<D>, friction: f32, restitution: f32) -> ColliderOptions<D> {
    collider.with(|it| it.material = it.material.with_friction(friction).with_restitution(restitution))
}

/// A flat mesh from x = 0, of cells that share no vertices, with a degenerate facet after each.
pub fn soup<D: Dimension>(cells: usize, size: f32) -> Shape<D> {
    let corners = |x: f32| match D::AXES {
        2 => vec![(x, 0.0), (x + size, 0.0), (x, 0.0), (x, 0.0)],
        _ => vec![
            (x, -2.0),
            (x, 2.0),
            (x + size, -2.0),
            (x + size, -2.0),
            (x, 2.0),
            (x + size, 2.0),
            (x, -2.0),
            (x, 0.0),
            (x, 2.0),
        ],
    };
    let vertices: Vec<_> = (0..cells).flat_map(|i| corners(i as f32 * size)).map(|(x, z)| v::<D>(x, 0.0, z)).collect();
    let indices = (0..vertices.len() as u32).collect::<Vec<_>>().chunks(D::AXES).map(<[_]>::to_vec).collect();
    Shape::from_data(&ShapeData::Mesh { vertices, indices }).unwrap()
}

#[derive(Clone, Default)]
pub struct Lab<D: Dimension> {
    pub world: World<D>,
    pub events: Vec<Event<D>>,
    /// Steps in a second, if not the usual.
    pub rate: Option<f32>,
}

impl<D: Dimension> Deref for Lab<D> {
    type Target = World<D>;

    fn deref(&self) -> &World<D> {
        &self.world
    }
}

impl<D: Dimension> DerefMut for Lab<D> {
    fn deref_mut(&mut self) -> &mut World<D> {
        &mut self.world
    }
}

impl<D: Dimension> Lab<D> {
    pub fn weightless() -> Self {
        Self::default().without_gravity()
    }

    pub fn at_rate(rate: f32) -> Self {
        Self { rate: Some(rate), ..Self::default() }
    }

    pub fn without_gravity(mut self) -> Self {
        self.tune(|settings| settings.gravity = D::Vector::ZERO);
        self
    }

    pub fn dt(&self) -> f32 {
        self.rate.map_or(DT, f32::recip)
    }

    pub fn sleepless() -> Self {
        Self::default().with(|lab| lab.tune(|settings| settings.sleeping = false))
    }

    pub fn tune(&mut self, edit: impl FnOnce(&mut Settings<D>)) {
        self.world.set_settings((*self.settings()).with(edit)).unwrap();
    }

    pub fn spawn(&mut self, options: impl Into<BodyOptions>, collider: ColliderOptions<D>, pose: Pose<D>) -> BodyId {
        let id = self.add_body(options, pose, 0).unwrap();
        self.add_collider(id, collider, 0).unwrap();
        id
    }

    pub fn add(&mut self, collider: ColliderOptions<D>, pose: Pose<D>) -> BodyId {
        self.spawn(BodyKind::Dynamic, collider, pose)
    }

    pub fn fix(&mut self, collider: ColliderOptions<D>, pose: Pose<D>) -> BodyId {
        self.spawn(BodyKind::Static, collider, pose)
    }

    /// With its top at y = 0.
    pub fn floor(&mut self, friction: f32, restitution: f32) -> BodyId {
        self.fix(surfaced(block(200.0, 2.0, 200.0), friction, restitution), at(0.0, -1.0))
    }

    pub fn throw(&mut self, collider: ColliderOptions<D>, pose: Pose<D>, x: f32, y: f32) -> BodyId {
        let id = self.add(collider, pose);
        self.set_velocity(id, v::<D>(x, y, 0.0), D::Angular::ZERO).unwrap();
        id
    }

    pub fn edit(&mut self, id: BodyId, edit: impl FnOnce(&mut BodyOptions)) {
        self.world.set_body_options(id, (*self.get(id).options()).with(edit)).unwrap();
    }

    pub fn weigh(&mut self, id: BodyId, mass: f32) {
        self.set_mass_override(id, MassOverride::default().with(|it| it.mass = Some(mass))).unwrap();
    }

    pub fn get(&self, id: BodyId) -> &Body<D> {
        self.body(id).unwrap()
    }

    pub fn position(&self, id: BodyId) -> D::Vector {
        self.get(id).pose().position
    }

    pub fn angle(&self, id: BodyId) -> f32 {
        self.get(id).pose().rotation.log().at(D::Angular::LEN - 1)
    }

    pub fn spin(&self, id: BodyId) -> f32 {
        self.get(id).angular_velocity().at(D::Angular::LEN - 1)
    }

    pub fn mass(&self, id: BodyId) -> f32 {
        1.0 / self.get(id).inverse_mass().inverse_mass
    }

    /// Kinetic and gravitational.
    pub fn energy(&self) -> f32 {
        let movable = self.bodies().filter(|(_, body)| body.inverse_mass().inverse_mass > 0.0);
        movable
            .map(|(id, body)| {
                body.kinetic_energy() - self.mass(id) * self.settings().gravity.dot(body.center_of_mass())
            })
            .sum()
    }

    pub fn momenta(&self) -> (D::Vector, D::Angular) {
        self.bodies().fold(Default::default(), |(linear, angular), (_, body)| {
            (
                linear + body.momentum(),
                angular + body.angular_momentum() + D::cross(body.center_of_mass(), body.momentum()),
            )
        })
    }

    pub fn run(&mut self, seconds: f32) {
        self.watch(seconds, |_| {});
    }

    /// Calls `look` after each step.
    pub fn watch(&mut self, seconds: f32, mut look: impl FnMut(&mut Self)) {
        let dt = self.dt();
        for _ in 0..(seconds / dt).round() as u32 {
            self.world.step(dt, &SingleThread);
            self.events.extend(self.world.drain_events());
            look(self);
        }
        self.validate().unwrap();
    }

    pub fn starts(&self) -> Vec<Touch<D>> {
        self.events
            .iter()
            .filter_map(|event| if let Event::Started(touch) = event { Some(*touch) } else { None })
            .collect()
    }
}
