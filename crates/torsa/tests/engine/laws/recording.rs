//! What happened in a scene, step by step, and the figures that laws are about. All is in metres and in 3D.

use super::prelude::*;

/// The greatest figure, and at least zero. One that is not a number counts as infinite.
pub fn worst(figures: impl IntoIterator<Item = f32>) -> f32 {
    figures.into_iter().fold(0.0, |worst, figure| if figure.is_nan() { f32::INFINITY } else { figure.max(worst) })
}

pub struct BodyState {
    pub position: Vec3,
    pub velocity: Vec3,
    pub spin: Vec3,
    pub is_awake: bool,
}

pub struct JointState {
    /// The second anchor, in the first frame.
    pub offset: Vec3,
    /// rad, about z, from -π to π.
    pub angle: f32,
    /// How far the second anchor is from anywhere that the joint allows.
    pub gap: f32,
    /// rad past a hinge's limit or a ball joint's cone.
    pub overturn: f32,
}

impl JointState {
    pub fn new<D: Dimension>(kind: &JointKind<D>, offset: Vec3, rotation: D::Rotation) -> Self {
        let beyond =
            |axis: &JointAxis, value: f32| axis.limits.map_or(0.0, |[min, max]| worst([min - value, value - max]));
        let gap = match kind {
            JointKind::Slider(axis) => offset.with_x(beyond(axis, offset.x)).length(),
            JointKind::Wheel(axes) => offset.with_y(beyond(&axes[0], offset.y)).length(),
            JointKind::Distance(axis) => beyond(axis, offset.length()),
            _ => offset.length(),
        };
        let [x_axis, z_axis] = [Vec3::X, Vec3::Z].map(|axis| from_vector::<D>(rotation.rotate(to_vector::<D>(axis))));
        let angle = libm::atan2f(x_axis.y, x_axis.x);
        let overturn = match kind {
            JointKind::Hinge(axis) => beyond(axis, angle),
            JointKind::Ball { max_swing: Some(max), .. } => libm::atan2f(z_axis.truncate().length(), z_axis.z) - max,
            _ => 0.0,
        };
        Self { offset, angle, gap, overturn }
    }
}

pub struct Frame {
    pub time: f32,
    /// J, kinetic and gravitational.
    pub energy: f64,
    pub bodies: Vec<BodyState>,
    /// `None` once it has broken.
    pub joints: Vec<Option<JointState>>,
}

impl Frame {
    pub fn joint(&self, joint: usize) -> &JointState {
        self.joints[joint].as_ref().expect("the joint should be whole")
    }

    /// How many of the first `count` bodies are somewhere that they should not be.
    pub fn lost(&self, count: usize, is_lost: impl Fn(Vec3) -> bool) -> f32 {
        self.bodies[..count].iter().filter(|body| is_lost(body.position)).count() as f32
    }

    /// The farthest that a body is from its place in another frame.
    pub fn distance_from(&self, other: &Self) -> f32 {
        worst(self.bodies.iter().zip(&other.bodies).map(|(own, other)| own.position.distance(other.position)))
    }
}

/// The start, and a frame after each step.
pub struct Recording {
    pub frames: Vec<Frame>,
}

impl Recording {
    pub fn start(&self) -> &Frame {
        &self.frames[0]
    }

    pub fn end(&self) -> &Frame {
        &self.frames[self.frames.len() - 1]
    }

    pub fn last_seconds(&self, seconds: f32) -> impl Iterator<Item = &Frame> {
        let from = self.end().time - seconds;
        self.frames.iter().filter(move |frame| frame.time > from)
    }

    pub fn worst(&self, figure: impl FnMut(&Frame) -> f32) -> f32 {
        worst(self.frames.iter().map(figure))
    }

    /// J. The most that the energy rose above its lowest so far.
    pub fn energy_gain(&self) -> f32 {
        self.energy_gain_with(|_| 0.0)
    }

    /// The same, counting what is `stored` in springs.
    pub fn energy_gain_with(&self, stored: impl Fn(&Frame) -> f32) -> f32 {
        let mut lowest = f64::INFINITY;
        self.worst(|frame| {
            let energy = frame.energy + f64::from(stored(frame));
            lowest = lowest.min(energy);
            (energy - lowest) as f32
        })
    }

    /// J. The farthest that the energy strayed from its start, either way.
    pub fn energy_drift(&self) -> f32 {
        self.worst(|frame| (frame.energy - self.start().energy).abs() as f32)
    }

    pub fn widest_gap(&self) -> f32 {
        self.worst(|frame| worst(frame.joints.iter().flatten().map(|joint| joint.gap)))
    }

    pub fn widest_overturn(&self) -> f32 {
        self.worst(|frame| worst(frame.joints.iter().flatten().map(|joint| joint.overturn)))
    }

    /// The farthest that any body ever was from its start.
    pub fn travel(&self) -> f32 {
        self.worst(|frame| frame.distance_from(self.start()))
    }

    /// The most bodies that were awake at once, in the last `seconds`.
    pub fn awake_in_last(&self, seconds: f32) -> f32 {
        worst(self.last_seconds(seconds).map(|frame| frame.bodies.iter().filter(|body| body.is_awake).count() as f32))
    }
}
