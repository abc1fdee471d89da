//! Reading contacts, and altering them before they are solved.

use super::{Phase, World};
use crate::collision::{Manifold, Narrow, Pair, Watch};
use crate::error::{self, InputError};
use crate::material::Coefficients;
use crate::math::{Dimension, Place, invert_or_zero};
use crate::roster::{ColliderId, PairId};

/// Where two colliders touch along one normal.
#[derive(Clone, Copy, Debug)]
pub struct Contact<'a, D: Dimension> {
    colliders: [ColliderId; 2],
    manifold: &'a Manifold<D>,
    origin: Place<D>,
    /// -1 if the colliders are the other way round from the pair's.
    sign: f32,
    dt: f32,
}

/// One point of a [`Contact`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ContactPoint<D: Dimension> {
    /// m, in the world.
    pub position: D::Vector,
    /// m. Negative where the colliders overlap.
    pub gap: f32,
    /// N, along the normal, at the end of the last step.
    pub force: f32,
}

impl<'a, D: Dimension> Contact<'a, D> {
    /// The two colliders.
    pub fn colliders(&self) -> [ColliderId; 2] {
        self.colliders
    }

    /// From the first collider towards the second.
    pub fn normal(&self) -> D::Vector {
        self.manifold.normal * self.sign
    }

    /// N, along the normal, as a mean over the last step. It is zero within a [`ContactEdit`].
    pub fn normal_force(&self) -> f32 {
        self.manifold.impulse * invert_or_zero(self.dt)
    }

    /// N, on the second collider, at the end of the last step.
    pub fn friction_force(&self) -> D::Vector {
        self.manifold.friction.linear * self.sign
    }

    /// Up to two in the plane, and four in space.
    pub fn points(&self) -> impl Iterator<Item = ContactPoint<D>> + use<'a, D> {
        let origin = self.origin;
        self.manifold.points().iter().map(move |p| ContactPoint {
            position: (origin + p.arm).rounded(),
            gap: p.gap,
            force: p.force,
        })
    }
}

/// Two colliders that touch or are about to. Changes last for one step.
pub struct ContactEdit<'a, D: Dimension> {
    id: PairId,
    pair: &'a mut Pair<D>,
    watch: &'a mut Watch,
    lists: &'a mut Narrow,
    tags: [u64; 2],
    body_tags: [u64; 2],
    origin: Place<D>,
}

impl<D: Dimension> ContactEdit<'_, D> {
    /// The colliders' tags.
    pub fn tags(&self) -> [u64; 2] {
        self.tags
    }

    /// Their bodies' tags.
    pub fn body_tags(&self) -> [u64; 2] {
        self.body_tags
    }

    /// Where they touch, or will.
    pub fn contacts(&self) -> impl Iterator<Item = Contact<'_, D>> {
        let (colliders, origin) = (self.pair.colliders, self.origin);
        self.pair.manifolds.iter().map(move |manifold| Contact { colliders, manifold, origin, sign: 1.0, dt: 0.0 })
    }

    /// What their two materials come to.
    pub fn coefficients(&self) -> Coefficients {
        self.pair.coefficients
    }

    /// Lets them pass through each other, with no event.
    pub fn reject(&mut self) {
        self.pair.manifolds.clear();
        self.pair.active = 0;
        self.pair.is_rejected = true;
        self.watch.expire();
        self.lists.changed.push(self.id);
        self.lists.news.push(self.id);
    }

    /// Uses these in place of what their materials come to.
    pub fn set_coefficients(&mut self, coefficients: Coefficients) -> Result<(), InputError> {
        coefficients.check()?;
        self.pair.coefficients = coefficients;
        self.pair.knows_surfaces = false;
        self.watch.expire();
        Ok(())
    }

    /// Has friction drag the second collider along the first at this velocity, in m/s.
    pub fn set_surface_velocity(&mut self, velocity: D::Vector) -> Result<(), InputError> {
        error::finite("surface velocity", velocity)?;
        (self.pair.surface_velocity, self.pair.knows_surfaces) = (-velocity, false);
        self.watch.expire();
        Ok(())
    }
}

impl<D: Dimension> World<D> {
    /// Every contact that touches.
    pub fn contacts(&self) -> impl Iterator<Item = Contact<'_, D>> {
        self.pairs.iter().flat_map(|(_, pair)| self.contacts_in(pair, pair.colliders[0]))
    }

    /// The contacts that touch a collider, each with that collider first.
    pub fn contacts_of(&self, id: ColliderId) -> impl Iterator<Item = Contact<'_, D>> {
        let pairs = self.colliders.get(id).into_iter().flat_map(|collider| &collider.pairs);
        pairs.flat_map(move |entry| self.contacts_in(&self.pairs[entry.0], id))
    }

    /// The colliders that touch this one, or overlap it where either is a sensor: those with a start and no end yet.
    pub fn touching(&self, id: ColliderId) -> impl Iterator<Item = ColliderId> {
        let pairs = self.colliders.get(id).into_iter().flat_map(|collider| &collider.pairs);
        pairs.filter(|entry| self.pairs[entry.0].is_touching).map(|entry| entry.1)
    }

    /// Between [`detect`](Self::detect) and [`integrate`](Self::integrate), shows `hook` each contact of an awake
    /// body. At any other time it does nothing.
    pub fn edit_contacts(&mut self, mut hook: impl FnMut(&mut ContactEdit<D>)) {
        if self.phase != Phase::Integrate {
            return;
        }
        let (ids, pairs, watches) = self.pairs.awake_noted();
        for ((&id, pair), watch) in ids.iter().zip(pairs).zip(watches).filter(|((_, pair), _)| pair.active > 0) {
            let (tags, bodies) =
                (pair.colliders.map(|id| self.colliders[id].tag), pair.bodies.map(|id| &self.bodies[id]));
            hook(&mut ContactEdit {
                id,
                pair,
                watch,
                lists: &mut self.narrow,
                tags,
                body_tags: bodies.map(|body| body.tag),
                origin: bodies[1].center,
            });
        }
    }

    fn contacts_in<'a>(&'a self, pair: &'a Pair<D>, first: ColliderId) -> impl Iterator<Item = Contact<'a, D>> {
        let [a, b] = pair.colliders;
        let (colliders, sign) = if first == a { ([a, b], 1.0) } else { ([b, a], -1.0) };
        let touching = pair.manifolds.iter().filter(|manifold| manifold.is_touching);
        touching.map(move |manifold| Contact {
            colliders,
            manifold,
            origin: self.bodies[pair.bodies[1]].center,
            sign,
            dt: self.dt,
        })
    }
}
