//! Forces that depend on time, position and velocity, and so are evaluated at every stage of a step.

use std::fmt;
use std::sync::Arc;

use super::Bodies;
use super::body::Body;
use crate::base::{Arena, BodyId, Checked, FieldId, UnionFind};
use crate::math::{Dimension, PrecisePoint, check};

/// A body as a force field sees it, part of the way through a step.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FieldSample<D: Dimension> {
    /// The user's tag, which was given when the body was added.
    pub tag: u64,
    /// The simulated time, in s.
    pub time: f64,
    /// The mass, in kg.
    pub mass: f32,
    /// The position of the centre of mass, in m.
    pub position: D::Vector,
    /// The body's rotation.
    pub rotation: D::Rotation,
    /// The linear velocity, in m/s.
    pub velocity: D::Vector,
    /// The angular velocity, in rad/s.
    pub angular_velocity: D::Angular,
}

/// A force through the centre of mass, and a torque.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias("wrench", "force"))]
pub struct Load<D: Dimension> {
    /// The force, in N.
    pub force: D::Vector,
    /// The torque, in N m.
    pub torque: D::Angular,
}

/// A force F(t, x, v) on centres of mass.
#[derive(Clone)]
#[non_exhaustive]
pub enum ForceField<D: Dimension> {
    /// The same acceleration everywhere, in m/s².
    Gravity(D::Vector),
    /// An attraction towards a point, with an acceleration of strength / r² m/s².
    Attractor {
        /// The point that bodies are pulled towards, in m.
        position: D::Vector,
        /// The strength, in m³/s².
        strength: f32,
    },
    /// An attraction with Plummer's softening, whose acceleration is strength r / (r² + softening²)^(3/2) m/s².
    SoftenedAttractor {
        /// The point that bodies are pulled towards, in m.
        position: D::Vector,
        /// The strength, in m³/s².
        strength: f32,
        /// The softening length, which bounds the force in a close pass, in m.
        softening: f32,
    },
    /// An attraction between every two bodies, with a force of constant m₁ m₂ / (r² + softening²).
    MutualGravity {
        /// The gravitational constant, in N m²/kg².
        constant: f32,
        /// The softening length, which bounds the force in a close pass, in m.
        softening: f32,
    },
    /// A spring that pulls with a force of stiffness (r - rest_length) + damping r'.
    Spring {
        /// The world point at the spring's other end, or `None` for a spring between exactly two bodies.
        anchor: Option<D::Vector>,
        /// The stiffness, in N/m.
        stiffness: f32,
        /// The damping, in N s/m.
        damping: f32,
        /// The length at rest, in m.
        rest_length: f32,
    },
    /// A drag force of -(linear + quadratic |u|) u, where u is the velocity relative to the wind.
    Drag {
        /// The linear coefficient, in N s/m.
        linear: f32,
        /// The quadratic coefficient, in N s²/m².
        quadratic: f32,
        /// The angular coefficient, in N m s. The torque is -angular times the angular velocity.
        angular: f32,
        /// The wind's velocity, in m/s.
        wind: D::Vector,
    },
    /// Your own function. It may be called from several threads, and must return the same load for the same sample.
    Custom(Arc<dyn Fn(&FieldSample<D>) -> Load<D> + Send + Sync>),
}

impl<D: Dimension> fmt::Debug for ForceField<D> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Gravity(_) => "Gravity",
            Self::Attractor { .. } => "Attractor",
            Self::SoftenedAttractor { .. } => "SoftenedAttractor",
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
            Self::Gravity(acceleration) => check::finite("acceleration", acceleration),
            Self::Attractor { position, strength } => {
                check::finite("position", position).and(check::finite("strength", strength))
            }
            Self::SoftenedAttractor { position, strength, softening } => {
                Self::Attractor { position, strength }.check(bodies).and(check::non_negative("softening", softening))
            }
            Self::MutualGravity { constant, softening } => {
                check::finite("constant", constant).and(check::non_negative("softening", softening))
            }
            Self::Spring { anchor, stiffness, damping, rest_length } => {
                let has_two_ends = anchor.is_some() || matches!(bodies, Some([a, b]) if a != b);
                check::require(has_two_ends, "spring anchor", anchor, "give an anchor, or two different bodies")?;
                check::finite("spring anchor", anchor.unwrap_or_default())?;
                check::non_negative("stiffness", stiffness)?;
                check::non_negative("damping", damping).and(check::non_negative("rest length", rest_length))
            }
            Self::Drag { linear, quadratic, angular, wind } => {
                [linear, quadratic, angular].into_iter().try_for_each(|x| check::non_negative("drag", x))?;
                check::finite("wind", wind)
            }
            Self::Custom(_) => Ok(()),
        }
    }

    fn couples(&self) -> bool {
        matches!(self, Self::MutualGravity { .. } | Self::Spring { anchor: None, .. })
    }
}

#[derive(Clone)]
pub struct Field<D: Dimension> {
    pub law: ForceField<D>,
    /// The bodies that the field acts on, or `None` for every dynamic body.
    pub bodies: Option<Vec<BodyId>>,
}

/// The fields of a world.
#[derive(Clone, Default)]
pub struct Fields<D: Dimension> {
    all: Arena<FieldId, Field<D>>,
    /// The fields that act on every body.
    everywhere: Vec<FieldId>,
    /// Sets of movable bodies that fields couple, and that must be advanced together.
    systems: Vec<Vec<BodyId>>,
    systems_are_stale: bool,
}

impl<D: Dimension> Fields<D> {
    pub fn add(&mut self, law: ForceField<D>, bodies: Option<Vec<BodyId>>) -> FieldId {
        let is_everywhere = bodies.is_none();
        let id = self.all.insert(Field { law, bodies });
        self.everywhere.extend(is_everywhere.then_some(id));
        self.systems_are_stale = true;
        id
    }

    pub fn set_law(&mut self, id: FieldId, law: ForceField<D>) {
        self.all[id].law = law;
        self.systems_are_stale = true;
    }

    pub fn remove(&mut self, id: FieldId) -> Option<Field<D>> {
        let field = self.all.remove(id)?;
        self.everywhere.retain(|&other| other != id);
        self.systems_are_stale = true;
        Some(field)
    }

    /// Removes a body from the lists of its fields.
    pub fn release(&mut self, id: BodyId, body: &Body<D>) {
        self.systems_are_stale = true;
        for &field in body.fields() {
            self.all[field].bodies.iter_mut().for_each(|list| list.retain(|&other| other != id));
        }
    }

    pub fn shift_origin(&mut self, origin: PrecisePoint<D>) {
        for field in self.all.split().1 {
            if let ForceField::Attractor { position, .. }
            | ForceField::SoftenedAttractor { position, .. }
            | ForceField::Spring { anchor: Some(position), .. } = &mut field.law
            {
                *position = PrecisePoint::new(*position) - origin;
            }
        }
    }

    /// Marks the systems as stale, after a body has become movable or immovable.
    pub fn invalidate_systems(&mut self) {
        self.systems_are_stale = true;
    }

    pub fn get(&self, id: FieldId) -> Option<&Field<D>> {
        self.all.get(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (FieldId, &Field<D>)> {
        self.all.iter()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.all.len() == 0
    }

    pub fn systems(&self) -> &[Vec<BodyId>] {
        &self.systems
    }

    #[inline]
    pub fn on<'a>(&'a self, body: &'a Body<D>) -> impl Iterator<Item = &'a Field<D>> {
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

    /// Rebuilds the systems if they are stale. Returns `false` if they were not, or if there were none and are none.
    pub fn update_systems(&mut self, bodies: &Bodies<D>) -> bool {
        let couplings = || self.all.iter().map(|(_, field)| field).filter(|field| field.law.couples());
        if !std::mem::take(&mut self.systems_are_stale) || self.systems.is_empty() && couplings().next().is_none() {
            return false;
        }
        let mut members: Vec<_> =
            bodies.iter().filter(|(_, body)| body.design.is_movable && self.couple(body)).map(|(id, _)| id).collect();
        members.sort_unstable();
        let mut union_find = UnionFind::default();
        union_find.reset(members.len());
        for field in couplings() {
            let mut places =
                field.bodies.as_ref().unwrap_or(&members).iter().filter_map(|id| members.binary_search(id).ok());
            if let Some(first) = places.next() {
                places.for_each(|place| _ = union_find.join(first as u32, place as u32));
            }
        }
        self.systems = vec![Vec::new(); members.len()];
        members.iter().zip(0..).for_each(|(&id, place)| self.systems[union_find.root(place) as usize].push(id));
        self.systems.retain(|system| !system.is_empty());
        true
    }
}
