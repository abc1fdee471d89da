//! Forces that depend on time, place and speed, and so are evaluated at every stage of a step.

use std::fmt;
use std::sync::Arc;

use crate::body::Body;
use crate::error::{self, Checked};
use crate::math::{Dimension, Linear, Rotation, Spatial, invert_or_zero};
use crate::partition::Partition;
use crate::roster::{BodyId, FieldId, Roster};

/// A body as a force field sees it, part of the way through a step.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FieldSample<D: Dimension> {
    /// The number that the body was added with.
    pub tag: u64,
    /// Seconds of simulated time.
    pub time: f64,
    /// kg
    pub mass: f32,
    /// m, of the centre of mass.
    pub position: D::Vector,
    /// How the body is turned.
    pub rotation: D::Rotation,
    /// m/s
    pub velocity: D::Vector,
    /// rad/s
    pub angular_velocity: D::Angular,
}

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

    /// Of an immovable body, `elapsed` seconds into the step.
    pub(crate) fn coasting(body: &Body<D>, time: f64, elapsed: f32) -> Self {
        let motion = body.velocity * elapsed;
        Self::of(body, time, motion.linear, body.rotation.turned(motion.angular), body.velocity)
    }
}

/// A force through the centre of mass, and a torque.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load<D: Dimension> {
    /// N
    pub force: D::Vector,
    /// N m
    pub torque: D::Angular,
}

/// A force F(t, x, v) on centres of mass.
#[derive(Clone)]
#[non_exhaustive]
pub enum ForceField<D: Dimension> {
    /// The same acceleration everywhere, in m/s².
    Gravity(D::Vector),
    /// Pulls at strength / r² m/s².
    Attractor {
        /// m. The point that it pulls towards.
        position: D::Vector,
        /// m³/s²
        strength: f32,
    },
    /// Each body pulls each other with constant m₁ m₂ / (r² + softening²).
    MutualGravity {
        /// N m²/kg²
        constant: f32,
        /// m. Bounds the force in a close pass.
        softening: f32,
    },
    /// Pulls with stiffness (r - rest_length) + damping r'.
    Spring {
        /// The world point at its other end, or `None` for a spring between exactly two bodies.
        anchor: Option<D::Vector>,
        /// N/m
        stiffness: f32,
        /// N s/m
        damping: f32,
        /// m
        rest_length: f32,
    },
    /// With u the velocity through the wind, a force of -(linear + quadratic |u|) u.
    Drag {
        /// N s/m
        linear: f32,
        /// N s²/m²
        quadratic: f32,
        /// N m s. The torque is -angular times the spin.
        angular: f32,
        /// m/s
        wind: D::Vector,
    },
    /// Your own. It may be called from several threads, and must answer the same sample in the same way.
    Custom(Arc<dyn Fn(&FieldSample<D>) -> Load<D> + Send + Sync>),
}

impl<D: Dimension> fmt::Debug for ForceField<D> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Gravity(_) => "Gravity",
            Self::Attractor { .. } => "Attractor",
            Self::MutualGravity { .. } => "MutualGravity",
            Self::Spring { .. } => "Spring",
            Self::Drag { .. } => "Drag",
            Self::Custom(_) => "Custom",
        })
    }
}

impl<D: Dimension> ForceField<D> {
    pub(crate) fn check(&self, bodies: Option<&[BodyId]>) -> Checked {
        match *self {
            Self::Gravity(acceleration) => error::finite("acceleration", acceleration),
            Self::Attractor { position, strength } => {
                error::finite("position", position).and(error::finite("strength", strength))
            }
            Self::MutualGravity { constant, softening } => {
                error::finite("constant", constant).and(error::non_negative("softening", softening))
            }
            Self::Spring { anchor, stiffness, damping, rest_length } => {
                let has_two_ends = anchor.is_some() || matches!(bodies, Some([a, b]) if a != b);
                error::require(has_two_ends, "spring anchor", anchor, "give an anchor, or two different bodies")?;
                error::finite("spring anchor", anchor.unwrap_or_default())?;
                error::non_negative("stiffness", stiffness)?;
                error::non_negative("damping", damping).and(error::non_negative("rest length", rest_length))
            }
            Self::Drag { linear, quadratic, angular, wind } => {
                [linear, quadratic, angular].into_iter().try_for_each(|x| error::non_negative("drag", x))?;
                error::finite("wind", wind)
            }
            Self::Custom(_) => Ok(()),
        }
    }

    fn couples(&self) -> bool {
        matches!(self, Self::MutualGravity { .. } | Self::Spring { anchor: None, .. })
    }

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

#[derive(Clone)]
pub struct Field<D: Dimension> {
    pub law: ForceField<D>,
    /// `None` for every dynamic body.
    pub bodies: Option<Vec<BodyId>>,
}

/// The fields of a world.
#[derive(Clone, Default)]
pub struct Fields<D: Dimension> {
    pub all: Roster<FieldId, Field<D>>,
    /// Those that act on every body.
    pub everywhere: Vec<FieldId>,
    /// Sets of movable bodies that fields couple, and that must be advanced together.
    pub systems: Vec<Vec<BodyId>>,
    pub systems_are_stale: bool,
}

impl<D: Dimension> Fields<D> {
    pub fn add(&mut self, law: ForceField<D>, bodies: Option<Vec<BodyId>>) -> FieldId {
        let is_everywhere = bodies.is_none();
        let id = self.all.insert(Field { law, bodies });
        self.everywhere.extend(is_everywhere.then_some(id));
        self.systems_are_stale = true;
        id
    }

    #[inline]
    fn on<'a>(&'a self, body: &'a Body<D>) -> impl Iterator<Item = &'a Field<D>> {
        self.everywhere.iter().chain(body.fields()).map(|&id| &self.all[id])
    }

    #[inline]
    pub fn act_on(&self, body: &Body<D>) -> bool {
        !self.everywhere.is_empty() || !body.fields().is_empty()
    }

    #[inline]
    pub fn couple(&self, body: &Body<D>) -> bool {
        self.act_on(body) && self.on(body).any(|field| field.law.couples())
    }

    /// Whether the force on a body at rest can change without an edit.
    #[inline]
    pub fn are_restless(&self, body: &Body<D>) -> bool {
        self.act_on(body)
            && self.on(body).any(|field| field.law.couples() || matches!(field.law, ForceField::Custom(_)))
    }

    /// On the body `id`, which is advanced together with `company`.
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

    /// Returns whether there were, or now are, any systems to bring up to date.
    pub fn update_systems(&mut self, bodies: &Roster<BodyId, Body<D>>) -> bool {
        let couplings = || self.all.iter().map(|(_, field)| field).filter(|field| field.law.couples());
        if !std::mem::take(&mut self.systems_are_stale) || self.systems.is_empty() && couplings().next().is_none() {
            return false;
        }
        let mut members: Vec<_> =
            bodies.iter().filter(|(_, body)| body.is_movable && self.couple(body)).map(|(id, _)| id).collect();
        members.sort_unstable();
        let mut partition = Partition::default();
        partition.reset(members.len());
        for field in couplings() {
            let mut seats =
                field.bodies.as_ref().unwrap_or(&members).iter().filter_map(|id| members.binary_search(id).ok());
            if let Some(first) = seats.next() {
                seats.for_each(|seat| partition.join(first as u32, seat as u32));
            }
        }
        self.systems = vec![Vec::new(); members.len()];
        members.iter().zip(0..).for_each(|(&id, seat)| self.systems[partition.root(seat) as usize].push(id));
        self.systems.retain(|system| !system.is_empty());
        true
    }
}
