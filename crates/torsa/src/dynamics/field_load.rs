//! The loads that force fields apply to bodies.

use crate::base::BodyId;
use crate::math::{Dimension, Linear, Rotation, Spatial, invert_or_zero};
use crate::model::{Body, FieldSample, Fields, ForceField, Load};

impl<D: Dimension> FieldSample<D> {
    #[inline]
    pub(crate) fn of(body: &Body<D>, time: f64, shift: D::Vector, rotation: D::Rotation, velocity: Spatial<D>) -> Self {
        Self {
            tag: body.tag,
            time,
            mass: body.mass(),
            position: (body.center + shift).rounded(),
            rotation,
            velocity: velocity.linear,
            angular_velocity: velocity.angular,
        }
    }

    /// A sample of an immovable body, `elapsed` seconds into the step.
    pub(crate) fn coasting(body: &Body<D>, time: f64, elapsed: f32) -> Self {
        let motion = body.velocity * elapsed;
        Self::of(body, time, motion.linear, body.rotation.turned(motion.angular), body.velocity)
    }
}

impl<D: Dimension> ForceField<D> {
    fn load(&self, own: &FieldSample<D>, others: impl Iterator<Item = FieldSample<D>>) -> Spatial<D> {
        let inverse_square = |towards: D::Vector, softening: f32| {
            let square = towards.length_squared() + softening * softening;
            towards * invert_or_zero(square * square.sqrt())
        };
        let force = match *self {
            Self::Gravity(acceleration) => acceleration * own.mass,
            Self::Attractor { position, strength } => {
                inverse_square(position - own.position, 0.0) * (strength * own.mass)
            }
            Self::SoftenedAttractor { position, strength, softening } => {
                inverse_square(position - own.position, softening) * (strength * own.mass)
            }
            Self::MutualGravity { constant, softening } => others.fold(D::Vector::ZERO, |sum, other| {
                sum + inverse_square(other.position - own.position, softening) * (constant * (own.mass * other.mass))
            }),
            Self::Spring { anchor, stiffness, damping, rest_length } => {
                let end = anchor.map(|point| (point, D::Vector::ZERO));
                let end = end.or_else(|| others.into_iter().next().map(|other| (other.position, other.velocity)));
                let Some((position, velocity)) = end else { return Spatial::ZERO };
                let unit = (position - own.position).direction().unwrap_or_default();
                (position - own.position - unit * rest_length) * stiffness
                    + unit * (damping * unit.dot(velocity - own.velocity))
            }
            Self::Drag { linear, quadratic, angular, wind } => {
                let flow = wind - own.velocity;
                return Spatial::new(flow * (linear + quadratic * flow.length()), own.angular_velocity * -angular);
            }
            Self::Custom(ref law) => {
                let Load { force, torque } = law(own);
                return Spatial::new(force, torque);
            }
        };
        Spatial::new(force, D::Angular::ZERO)
    }
}

impl<D: Dimension> Fields<D> {
    /// A body's linear and angular drag coefficients, in N s/m and N m s: the force per speed through the wind, and the
    /// torque per angular speed.
    pub fn drag_coefficients(&self, body: &Body<D>, velocity: D::Vector) -> [f32; 2] {
        self.on(body).fold([0.0; 2], |sum, field| match field.law {
            ForceField::Drag { linear, quadratic, angular, wind } => {
                [sum[0] + linear + quadratic * (wind - velocity).length(), sum[1] + angular]
            }
            _ => sum,
        })
    }

    /// The load of all fields on the body `id`, which is advanced together with the bodies in `company`.
    pub fn load(
        &self,
        (id, body): (BodyId, &Body<D>),
        own: &FieldSample<D>,
        company: &[BodyId],
        sample: impl Fn(BodyId) -> FieldSample<D>,
    ) -> Spatial<D> {
        self.on(body).fold(Spatial::ZERO, |sum, field| {
            let others = field.bodies.as_deref().unwrap_or(company).iter().filter(|&&other| other != id);
            sum + field.law.load(own, others.map(|&other| sample(other)))
        })
    }
}
