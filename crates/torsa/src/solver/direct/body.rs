//! A body on its way through a step of the direct solver.

use super::row::{Row, Weighted};
use crate::base::BodyId;
use crate::dynamics::Decay;
use crate::math::{Dimension, Linear, Rotation, Spatial, Tensor, invert_or_zero};
use crate::model::{Body, Damping, Moved, PrincipalInertia, Settings};

/// A smaller rise of inertia is rounding.
const LEAST_RISE: f32 = 1e-4;

#[derive(Clone)]
pub struct DirectBody<D: Dimension> {
    pub id: BodyId,
    pub velocity: Spatial<D>,
    pub now: Moved<D>,
    /// The part of that which undid overlap and joint error.
    pub recovery: Spatial<D>,
    /// Where the move that is being tried leads.
    pub ahead: Moved<D>,
    /// What to go back to if that fails.
    pub saved_velocity: Spatial<D>,
    /// From gravity and the gathered force.
    pub steady_acceleration: D::Vector,
    steady_torque: D::Angular,
    pub field_load: Spatial<D>,
    damping: Damping,
    spin_limit: f32,
    /// The square root of the inverse mass along each axis.
    linear_root: D::Vector,
    /// The inverse inertia is the sum of each of these times its own transpose.
    angular_roots: [D::Angular; 3],
    /// kg m². No moment of inertia counts as less: see [`Self::raise_inertia`].
    pub least_inertia: f32,
    /// With that inertia.
    principal_inertia: Option<PrincipalInertia<D>>,
    /// The angular momentum of the move that is being tried, if it tumbles.
    momentum: D::Angular,
    /// N m / rad. The torque with which its joints' forces resist a turn.
    pub geometric_stiffness: f32,
    /// Whether a joint or a contact bears on it, so that it is not in free fall.
    pub is_held: bool,
    /// When it last bounced, and its motion until then.
    pub last_bounce: Option<(f32, Spatial<D>)>,
}

#[inline(always)]
pub fn speed_of<D: Dimension>(row: &Row<D>, bodies: &[DirectBody<D>]) -> f32 {
    let part = |side: usize| row.jacobian[side].dot(&bodies[row.bodies[side] as usize].velocity);
    part(0) + part(1)
}

impl<D: Dimension> DirectBody<D> {
    pub fn new(id: BodyId, body: &Body<D>, settings: &Settings<D>) -> Self {
        let now = Moved { motion: Spatial::ZERO, rotation: body.rotation };
        let mut new = Self {
            id,
            velocity: body.velocity,
            now,
            recovery: Spatial::ZERO,
            ahead: now,
            saved_velocity: body.velocity,
            steady_acceleration: D::Vector::ZERO,
            steady_torque: body.load.angular,
            field_load: Spatial::ZERO,
            damping: Damping::default(),
            spin_limit: f32::INFINITY,
            linear_root: D::Vector::ZERO,
            angular_roots: [D::Angular::ZERO; 3],
            least_inertia: body
                .links
                .as_ref()
                .filter(|_| body.was_solved_directly)
                .map_or(0.0, |links| links.least_inertia),
            principal_inertia: None,
            momentum: D::Angular::ZERO,
            geometric_stiffness: 0.0,
            is_held: !body.joints().is_empty(),
            last_bounce: None,
        };
        if body.is_movable {
            new.steady_acceleration = body.steady_acceleration(settings.gravity);
            new.damping = settings.damping_of(body);
            new.spin_limit = settings.spin_limit(body);
            new.linear_root = body.linear_inverse_mass().map_each(f32::sqrt);
            new.find_inertia(body);
        }
        new
    }

    /// For its rotation and its least inertia as they are now.
    #[inline]
    pub fn find_inertia(&mut self, body: &Body<D>) {
        if let Some(principal_inertia) = &body.principal_inertia {
            let principal_inertia = principal_inertia.with_least_moment(self.least_inertia);
            self.angular_roots = principal_inertia.inverse_inertia_roots(self.now.rotation);
            self.principal_inertia = Some(principal_inertia);
            return;
        }
        let inverse_inertia = body.world_inverse_mass_at(self.now.rotation).angular;
        let greatest = D::Angular::from_fn(|i| inverse_inertia.entry(i, i)).greatest();
        self.angular_roots = cholesky::<D>(inverse_inertia * (1.0 / (greatest * self.least_inertia).max(1.0)));
    }

    /// A light link of a taut chain would rock faster than a substep can follow, at ω² = geometric stiffness / I, and
    /// ever harder. So it is given the inertia that slows that to a radian in a substep (after Andrews, Teichmann and
    /// Kry 2017). It keeps its momentum as that rises and its spin as that falls, and so gains energy by neither.
    #[inline]
    pub fn raise_inertia(&mut self, body: &Body<D>, least_inertia: f32) {
        let rises = least_inertia > self.least_inertia;
        self.least_inertia = least_inertia;
        let before = self.angular_roots;
        self.find_inertia(body);
        for (old, new) in before.into_iter().zip(self.angular_roots).take(if rises { D::Angular::LEN } else { 0 }) {
            let kept = new.length_squared() * invert_or_zero(old.length_squared());
            if kept < 1.0 - LEAST_RISE {
                let along = new * (new.dot(self.velocity.angular) * invert_or_zero(new.length_squared()));
                self.velocity.angular -= along * (1.0 - kept);
            }
        }
    }

    /// An impulse.
    #[inline(always)]
    pub fn weighted(&self, impulse: Spatial<D>) -> Weighted {
        let linear = impulse.linear * self.linear_root;
        let mut weighted = Weighted::default();
        for i in 0..D::AXES {
            weighted[i] = linear.at(i).into();
        }
        for i in 0..D::Angular::LEN {
            weighted[D::AXES + i] = self.angular_roots[i].dot(impulse.angular).into();
        }
        weighted
    }

    #[inline(always)]
    pub fn accelerate(&mut self, change: &Weighted) {
        self.velocity.linear += self.linear_root * D::Vector::from_fn(|i| change[i] as f32);
        for i in 0..D::Angular::LEN {
            self.velocity.angular += self.angular_roots[i] * change[D::AXES + i] as f32;
        }
    }

    /// Lets forces and damping act for `time`.
    #[inline]
    pub fn kick(&mut self, time: f32) {
        let linear = Decay::new(self.damping.linear, time);
        let angular = Decay::new(self.damping.angular, time);
        let acceleration = self.steady_acceleration + self.field_load.linear * self.linear_root * self.linear_root;
        self.velocity.linear = self.velocity.linear * linear.kept + acceleration * (time * linear.mean);
        self.velocity.angular = (self.velocity.angular * angular.kept).capped(self.spin_limit);
        let torque = self.steady_torque + self.field_load.angular;
        if torque != D::Angular::ZERO {
            for root in &self.angular_roots[..D::Angular::LEN] {
                self.velocity.angular += *root * (root.dot(torque) * time * angular.mean);
            }
        }
    }

    /// Finds where its velocity leads in `time`.
    #[inline]
    pub fn look_ahead(&mut self, time: f32) {
        let motion = self.velocity * time;
        self.ahead.motion = self.now.motion + motion;
        self.momentum = D::Angular::ZERO;
        self.ahead.rotation = match &self.principal_inertia {
            Some(principal_inertia) if motion.angular != D::Angular::ZERO => {
                for root in &self.angular_roots[..D::Angular::LEN] {
                    let square = root.length_squared();
                    self.momentum += *root * (root.dot(self.velocity.angular) / square / square);
                }
                principal_inertia.coast(self.now.rotation, self.momentum, time)
            }
            _ => self.now.rotation.turned(motion.angular),
        };
    }

    /// Goes there.
    #[inline]
    pub fn advance(&mut self) {
        self.now = self.ahead;
        if let Some(principal_inertia) = &self.principal_inertia {
            self.angular_roots = principal_inertia.inverse_inertia_roots(self.now.rotation);
            let parts = self.angular_roots[..D::Angular::LEN].iter().map(|&root| root * root.dot(self.momentum));
            self.velocity.angular = parts.fold(D::Angular::ZERO, |sum, part| sum + part);
        }
    }
}

/// The columns of L, where L Lᵀ is the tensor. A locked axis has none.
#[inline]
fn cholesky<D: Dimension>(mut tensor: D::Inertia) -> [D::Angular; 3] {
    let mut columns = [D::Angular::ZERO; 3];
    for k in 0..D::Angular::LEN {
        let scale = invert_or_zero(tensor.entry(k, k).sqrt());
        let column = D::Angular::from_fn(|i| if i < k { 0.0 } else { tensor.entry(i, k) * scale });
        tensor = D::Inertia::from_entries(|i, j| tensor.entry(i, j) - column.at(i) * column.at(j));
        columns[k] = column;
    }
    columns
}
