//! Bodies to build scenes from. Everything is given in metres and in 3D, and the plane drops z.

use torsa::{BodyKind, BodyOptions, ColliderOptions, Layers, ShapeData};

use super::prelude::*;

pub fn xy(x: f32, y: f32) -> Vec3 {
    vec3(x, y, 0.0)
}

pub fn polar(radius: f32, angle: f32) -> Vec3 {
    xy(radius * libm::cosf(angle), radius * libm::sinf(angle))
}

pub fn to_vector<D: Dimension>(vector: Vec3) -> D::Vector {
    D::Vector::from_fn(|axis| vector[axis])
}

pub fn from_vector<D: Dimension>(vector: D::Vector) -> Vec3 {
    Vec3::from_fn(|axis| if axis < D::AXES { vector.at(axis) } else { 0.0 })
}

/// The plane keeps only the part about z.
pub fn to_angular<D: Dimension>(angular: Vec3) -> D::Angular {
    D::Angular::from_fn(|axis| angular[3 - D::Angular::LEN + axis])
}

pub fn from_angular<D: Dimension>(angular: D::Angular) -> Vec3 {
    Vec3::from_fn(|axis| (axis + D::Angular::LEN).checked_sub(3).map_or(0.0, |own| angular.at(own)))
}

pub fn about_z<D: Dimension>(angle: f32) -> D::Rotation {
    D::Rotation::exp(to_angular::<D>(Vec3::Z * angle))
}

pub fn hinge<D: Dimension>() -> JointKind<D> {
    JointKind::Hinge(JointAxis::FREE)
}

/// A body with one collider.
#[derive(Clone)]
pub struct Thing<D: Dimension> {
    pub options: BodyOptions,
    pub collider: ColliderOptions<D>,
    pub position: Vec3,
    pub rotation: D::Rotation,
    pub velocity: Vec3,
    pub spin: Vec3,
}

impl<D: Dimension> Thing<D> {
    pub fn new(shape: Shape<D>, position: Vec3) -> Self {
        Self {
            options: BodyOptions::default(),
            collider: ColliderOptions::new(shape),
            position,
            rotation: D::Rotation::NONE,
            velocity: Vec3::ZERO,
            spin: Vec3::ZERO,
        }
    }

    pub fn mass(&self) -> f32 {
        self.collider.shape.mass_properties(self.collider.density).mass
    }

    pub fn rotated(self, rotation: D::Rotation) -> Self {
        Self { rotation, ..self }
    }

    pub fn moving(self, velocity: Vec3) -> Self {
        Self { velocity, ..self }
    }

    pub fn spinning(self, spin: Vec3) -> Self {
        Self { spin, ..self }
    }

    /// As part of a rigid whole that turns about the origin.
    pub fn orbiting(self, spin: Vec3) -> Self {
        let spin = from_angular::<D>(to_angular::<D>(spin));
        Self { velocity: spin.cross(self.position), spin, ..self }
    }

    pub fn density(self, density: f32) -> Self {
        self.with(|it| it.collider.density = density)
    }

    pub fn weighing(self, mass: f32) -> Self {
        self.with(|it| it.collider.density *= mass / it.mass())
    }

    pub fn friction(self, friction: f32) -> Self {
        self.with(|it| it.collider.material = it.collider.material.with_friction(friction))
    }

    pub fn restitution(self, restitution: f32) -> Self {
        self.with(|it| it.collider.material = it.collider.material.with_restitution(restitution))
    }

    /// Without friction.
    pub fn slick(self, restitution: f32) -> Self {
        self.friction(0.0).restitution(restitution)
    }

    /// It collides with nothing.
    pub fn ghost(self) -> Self {
        self.with(|it| it.collider.layers = Layers::NONE)
    }

    pub fn bullet(self) -> Self {
        self.with(|it| it.options.bullet = true)
    }

    pub fn fixed(self) -> Self {
        self.with(|it| it.options.kind = BodyKind::Static)
    }

    pub fn kinematic(self) -> Self {
        self.with(|it| it.options.kind = BodyKind::Kinematic)
    }
}

pub fn ball<D: Dimension>(radius: f32, position: Vec3) -> Thing<D> {
    Thing::new(Shape::ball(radius), position)
}

pub fn block<D: Dimension>(size: Vec3, position: Vec3) -> Thing<D> {
    Thing::new(Shape::cuboid(to_vector::<D>(size)), position)
}

pub fn cube<D: Dimension>(size: f32, position: Vec3) -> Thing<D> {
    block(Vec3::splat(size), position)
}

/// A box from one point of the xy plane to another.
pub fn plank<D: Dimension>(start: Vec3, end: Vec3, thickness: f32, depth: f32) -> Thing<D> {
    let span = end - start;
    block(vec3(span.length(), thickness, depth), 0.5 * (start + end))
        .rotated(about_z::<D>(libm::atan2f(span.y, span.x)))
}

/// A square plank.
pub fn bar<D: Dimension>(start: Vec3, end: Vec3, thickness: f32) -> Thing<D> {
    plank(start, end, thickness, thickness)
}

/// A ball or a turned box that fits in a ball of diameter `size`.
pub fn junk<D: Dimension>(random: &mut Random, size: f32, position: Vec3) -> Thing<D> {
    if random.chance(0.4) {
        return ball(size * random.uniform(0.2, 0.5), position);
    }
    block(Vec3::from_fn(|_| size * random.uniform(0.15, 0.55)), position).rotated(random.rotation::<D>())
}

/// A static slab whose top is y = 0.
pub fn ground<D: Dimension>(width: f32) -> Thing<D> {
    block(vec3(width, 2.0, width), xy(0.0, -1.0)).fixed()
}

/// The walls of a closed box about the origin, which is `half` to each side within.
pub fn shell<D: Dimension>(half: f32, wall: f32) -> Thing<D> {
    let walls = (0..D::AXES).flat_map(|axis| {
        let size = D::Vector::from_fn(|other| if other == axis { wall } else { 2.0 * (half + wall) });
        [-1.0, 1.0].map(|side| (Pose::at(D::Vector::axis(axis) * (side * (half + 0.5 * wall))), Shape::cuboid(size)))
    });
    Thing::new(Shape::compound(walls), Vec3::ZERO)
}

/// A static mesh of y = height(x, z) about the origin, in cells of a metre, `half` of them to each side in x and z.
pub fn terrain<D: Dimension>(half: [i32; 2], height: impl Fn(f32, f32) -> f32) -> Thing<D> {
    let half_rows = if D::AXES == 2 { 0 } else { half[1] };
    let points = (-half[0]..=half[0]).flat_map(|x| (-half_rows..=half_rows).map(move |z| (x as f32, z as f32)));
    let vertices = points.map(|(x, z)| to_vector::<D>(vec3(x, height(x, z), z))).collect();
    let (columns, rows) = (2 * half[0] as u32, 2 * half_rows as u32);
    let indices = if D::AXES == 2 {
        (0..columns).map(|column| vec![column + 1, column]).collect()
    } else {
        let corners = (0..columns).flat_map(|column| (0..rows).map(move |row| column * (rows + 1) + row));
        corners.flat_map(|a| [vec![a, a + 1, a + rows + 1], vec![a + 1, a + rows + 2, a + rows + 1]]).collect()
    };
    Thing::new(Shape::from_data(&ShapeData::Mesh { vertices, indices }).unwrap(), Vec3::ZERO).fixed()
}
