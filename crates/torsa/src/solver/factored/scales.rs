//! The stiffnesses and the tolerances of an island's rows.

use super::contact::FactoredContact;
use super::node::Node;
use crate::base::tuning::{MAX_PUSH_SPEED, TOUCH_DISTANCE};
use crate::math::wide::Real;
use crate::math::{Dimension, Linear, Spatial, Tensor, invert_or_zero};
use crate::model::{Body, Settings};

/// The error that a move may add to a joint, in touch distances. A smaller separation at a contact counts as zero, or
/// rounding would make the corners of a face take turns to bear its load.
pub const NEGLIGIBLE_ERROR: f32 = 0.02;
/// A row whose speed is off by less than this, in m/s or rad/s, is left as it is.
const SPEED_TOLERANCE: f32 = 2e-4;

/// The stiffness of a rigid row, as a multiple of the mass of its island. Where rows conflict, the weaker ones yield.
#[derive(Clone, Copy)]
pub enum Rigidity {
    Motor = 30,
    Contact = 1_000,
    /// The rigidity of a joint's lock or limit, or of a contact while it bounces.
    Joint = 10_000,
}

#[derive(Clone, Copy, Default)]
pub struct Scales {
    /// The length of a substep, in s.
    pub h: f32,
    /// The world's units of length in a metre.
    pub length_unit: f32,
    /// The island's mass, in kg, and roughly its inertia about any of its bodies, in kg m².
    masses: [f64; 2],
    /// The largest impulse that one point of a contact gives in a substep, in N s.
    pub crushing_impulse: f64,
}

impl Scales {
    /// `mass` is that of the island, which may have more than these bodies.
    pub fn new<'a, D: Dimension>(
        bodies: impl Iterator<Item = &'a Body<D>>,
        mass: f32,
        settings: &Settings<D>,
        h: f32,
    ) -> Self {
        let mut bodies = bodies.peekable();
        let origin = bodies.peek().map(|body| body.center).unwrap_or_default();
        let (mut own_mass, mut inertia, mut reach) = (0.0, 0.0, 0f32);
        for body in bodies {
            own_mass += body.mass();
            // This is within a factor of three of the body's least moment, which is cheaper to find than its greatest.
            inertia += invert_or_zero(body.design.mass.inverse_inertia.trace()) * D::Angular::LEN as f32;
            reach = reach.max((body.center - origin).length() + body.design.max_extent);
        }
        // A wheel whose translation is locked has an inertia and no mass.
        let least_reach = if own_mass > 0.0 { f32::INFINITY } else { reach.max(TOUCH_DISTANCE * settings.length_unit) };
        let mass = f64::from(mass.max(own_mass).max(inertia / least_reach / least_reach));
        let masses = [mass, f64::from(inertia) + mass * f64::from(reach) * f64::from(reach)];
        Self { h, length_unit: settings.length_unit, masses, crushing_impulse: f64::INFINITY }
    }

    /// A kinematic body may squeeze the island against something immovable. Rigid contacts then have no answer, or one
    /// that shoots bodies out at any speed, so their impulses are bounded: to what pushes the whole island out as fast
    /// as any overlap, after a bounce.
    pub fn allow_for_crushing<D: Dimension, L: Real>(
        &mut self,
        immovables: &[Node<D, L>],
        lane: usize,
        contacts: &[FactoredContact<D>],
    ) {
        if immovables.iter().any(|node| node.velocity.lane(lane) != Spatial::ZERO) {
            let approach = contacts.iter().map(|contact| contact.approach_speed).fold(0.0, f32::max);
            self.crushing_impulse = self.masses[0] * f64::from(MAX_PUSH_SPEED * self.length_unit + 2.0 * approach);
        }
    }

    #[inline(always)]
    pub fn stiffness(&self, rigidity: Rigidity, is_angular: bool) -> f64 {
        f64::from(rigidity as u32) * self.masses[usize::from(is_angular)]
    }

    /// The stiffness of the locks of a set that is `links` long. A truss bears its load through levers, and feels a
    /// fraction of the locks' stiffness that falls with the cube of its length. A short linkage must not be stiffer:
    /// where its locks are redundant, as those of coupled cranks are, they never quite agree, and would brake it.
    pub fn lock_stiffness(&self, links: u32, is_angular: bool) -> f64 {
        const SHORT_LINKAGE: f64 = 6.0;
        let ratio = f64::from(links).max(SHORT_LINKAGE) / SHORT_LINKAGE;
        self.stiffness(Rigidity::Joint, is_angular) * ratio * ratio * ratio
    }

    #[inline(always)]
    pub fn tolerance(&self, is_angular: bool) -> f32 {
        SPEED_TOLERANCE * if is_angular { 1.0 } else { self.length_unit }
    }

    /// The touch distance, in m.
    #[inline(always)]
    pub fn touch_distance(&self) -> f32 {
        TOUCH_DISTANCE * self.length_unit
    }

    /// The length that a unit of a coordinate counts as.
    #[inline(always)]
    pub fn length_of(&self, is_angular: bool) -> f32 {
        if is_angular { self.length_unit } else { 1.0 }
    }
}
