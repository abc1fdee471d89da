//! The description of a volume of water or air.

use std::fmt;
use std::sync::Arc;

use crate::base::{BodyId, Checked};
use crate::math::{Aabb, Dimension, Linear, Pose, check};
use crate::model::{Collider, Layers};

/// The size that stands in for an infinite extent of a fluid, in m.
pub const ENDLESS: f32 = 1e9;

/// A box of water or air, which lifts and drags the bodies in it. Start from [`Fluid::water`] or [`Fluid::wind`].
#[derive(Clone, Debug)]
#[doc(alias("buoyancy", "water", "wind"))]
#[non_exhaustive]
pub struct Fluid<D: Dimension> {
    /// The pose of the middle of the surface, with y up, or of the centre of a fluid that has no surface.
    pub pose: Pose<D>,
    /// The full extents, in m. They may be infinite.
    pub size: D::Vector,
    /// Whether the fluid is a liquid, which lifts the bodies under its surface. Air only drags them.
    pub has_surface: bool,
    /// The density, in kg/m² or kg/m³ whatever the length unit.
    pub density: f32,
    /// The fluid's velocity along the world's axes, in m/s.
    pub flow: D::Vector,
    /// The drag coefficient. At a speed u through the fluid, the drag is ½ density × this × the projected area × u².
    pub drag: f32,
    /// The linear drag rate, in 1/s. It adds a drag of this × the displaced mass × u, which finally stops a slow body.
    pub linear_drag: f32,
    /// The damping ratio of a floating body's bobbing and rocking, which stands for the waves that it would make.
    pub bobbing_damping: f32,
    /// The waves that raise and lower the surface.
    pub waves: Option<Waves<D>>,
    /// The collision filter. The fluid acts on a body that has a collider which passes it.
    pub layers: Layers,
    /// The body that carries the fluid, if any. The fluid keeps its place on that body, and its flow counts from the body's
    /// velocity. It does not act on that body, which would lift itself.
    pub carrier: Option<BodyId>,
    /// The fluid's pose on its carrier.
    pub(crate) mount: Pose<D>,
    /// The carrier's velocity at the fluid, in m/s.
    pub(crate) carrier_velocity: D::Vector,
}

/// The height of a fluid's surface, as a function of your own. Clones share it.
#[derive(Clone)]
pub struct Waves<D: Dimension>(Arc<dyn Fn(D::Vector, f64) -> f32 + Send + Sync>);

impl<D: Dimension> Waves<D> {
    /// Makes waves from a function that gives the height, in m, from a world point on the still surface and
    /// the simulated time.
    ///
    /// The function may be called from several threads, and must return the same height for the same arguments.
    pub fn new(height: impl Fn(D::Vector, f64) -> f32 + Send + Sync + 'static) -> Self {
        Self(Arc::new(height))
    }

    /// The height of the waves at a world point and a time, in m.
    pub fn height(&self, point: D::Vector, time: f64) -> f32 {
        (self.0)(point, time)
    }
}

impl<D: Dimension> fmt::Debug for Waves<D> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Waves")
    }
}

impl<D: Dimension> Fluid<D> {
    /// Still water, of density 1,000, that reaches down from the origin.
    pub fn water(size: D::Vector) -> Self {
        Self {
            pose: Pose::IDENTITY,
            size,
            has_surface: true,
            density: 1000.0,
            flow: D::Vector::ZERO,
            drag: 1.0,
            linear_drag: 0.5,
            bobbing_damping: 0.3,
            waves: None,
            layers: Layers::default(),
            carrier: None,
            mount: Pose::IDENTITY,
            carrier_velocity: D::Vector::ZERO,
        }
    }

    /// Air, of density 1.2, that blows everywhere at this velocity.
    pub fn wind(velocity: D::Vector) -> Self {
        let endless = Self::water(D::Vector::splat(f32::INFINITY));
        Self { has_surface: false, density: 1.2, flow: velocity, linear_drag: 0.0, bobbing_damping: 0.0, ..endless }
    }

    /// The fluid's box in its own frame, up to the still surface.
    pub fn bounds(&self) -> Aabb<D> {
        let half_size = self.size.map_each(|size| 0.5 * size.min(ENDLESS));
        let center = D::Vector::axis(1) * if self.has_surface { -half_size.at(1) } else { 0.0 };
        Aabb::centered(center, half_size)
    }

    /// The velocity of the fluid in the world, in m/s.
    #[inline]
    pub(super) fn velocity(&self) -> D::Vector {
        if self.carrier.is_some() { self.flow + self.carrier_velocity } else { self.flow }
    }

    pub(super) fn acts_on(&self, collider: &Collider<D>) -> bool {
        self.layers.meets(collider.options.layers) && self.carrier != Some(collider.body)
    }

    pub(crate) fn checked(mut self) -> Checked<Self> {
        self.pose = check::unit_pose(self.pose)?;
        let is_positive = self.size.components().all(|size| size > 0.0);
        check::require(is_positive, "fluid size", self.size, "make it greater than zero")?;
        check::non_negative("fluid density", self.density)?;
        check::finite("flow", self.flow)?;
        check::non_negative("drag", self.drag)?;
        check::non_negative("linear drag", self.linear_drag)?;
        check::non_negative("bobbing damping", self.bobbing_damping)?;
        let remedy = "give it a surface, or take the waves away";
        check::require(self.has_surface || self.waves.is_none(), "fluid", format_args!("a gas with waves"), remedy)?;
        Ok(self)
    }
}
