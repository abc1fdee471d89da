//! What happened in a step.

use super::World;
use crate::math::{Dimension, Linear, Place};
use crate::roster::{BodyId, ColliderId, JointId, PairId};

/// Something that happened. Every start of a touch is followed by exactly one end, also when a collider is removed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event<D: Dimension> {
    /// Two colliders began to touch, or one entered a sensor.
    Started(Touch<D>),
    /// They parted.
    Ended(Touch<D>),
    /// A joint gave way, and was removed.
    #[non_exhaustive]
    JointBroke {
        /// The id that it had.
        joint: JointId,
        /// The number that it was added with.
        tag: u64,
        /// N, that it broke under.
        force: D::Vector,
        /// N m, that it broke under.
        torque: D::Angular,
    },
    /// A body's motion ceased to be finite, as under a field that returns NaN. It was stopped where it had been.
    #[non_exhaustive]
    Runaway {
        /// Which.
        body: BodyId,
        /// The number that it was added with.
        tag: u64,
    },
}

impl<D: Dimension> Event<D> {
    pub(super) fn tags_mut(&mut self) -> impl Iterator<Item = &mut u64> {
        let (first, second): (&mut [u64], &mut [u64]) = match self {
            Self::Started(touch) | Self::Ended(touch) => (&mut touch.tags, &mut touch.body_tags),
            Self::JointBroke { tag, .. } | Self::Runaway { tag, .. } => (std::slice::from_mut(tag), &mut []),
        };
        first.iter_mut().chain(second)
    }
}

/// Two colliders, as they begin or cease to touch.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Touch<D: Dimension> {
    /// They may have been removed since.
    pub colliders: [ColliderId; 2],
    /// The colliders' tags.
    pub tags: [u64; 2],
    /// Their bodies' tags.
    pub body_tags: [u64; 2],
    /// Whether either is a sensor.
    pub is_sensor: bool,
    /// m. Where they met, in the world. Zero at an end, as is all that follows.
    pub point: D::Vector,
    /// From the first towards the second.
    pub normal: D::Vector,
    /// m/s, along the normal, before they met.
    pub approach_speed: f32,
    /// N s, along the normal, in the step that they met in.
    pub impulse: f32,
}

impl<D: Dimension> World<D> {
    /// What happened in the last step and in the edits before it, in order, and in any edits since.
    pub fn events(&self) -> &[Event<D>] {
        &self.events
    }

    /// Takes the events.
    pub fn drain_events(&mut self) -> impl Iterator<Item = Event<D>> {
        self.old_events = 0;
        self.events.drain(..)
    }

    fn touch(&self, id: PairId) -> Touch<D> {
        let pair = &self.pairs[id];
        Touch {
            colliders: pair.colliders,
            tags: pair.colliders.map(|id| self.colliders[id].tag),
            body_tags: pair.bodies.map(|id| self.bodies[id].tag),
            is_sensor: pair.is_sensor,
            point: D::Vector::ZERO,
            normal: D::Vector::ZERO,
            approach_speed: 0.0,
            impulse: 0.0,
        }
    }

    /// Does nothing if the last event already said so.
    pub(crate) fn report_touch(&mut self, id: PairId, is_touching: bool) {
        if std::mem::replace(&mut self.pairs[id].is_touching, is_touching) == is_touching {
            return;
        }
        let (pair, mut touch) = (&self.pairs[id], self.touch(id));
        let touching = || pair.manifolds.iter().filter(|manifold| manifold.is_touching);
        let Some(hardest) = touching().max_by(|a, b| a.impulse.total_cmp(&b.impulse)).filter(|_| is_touching) else {
            return self.events.push(Event::Ended(touch));
        };
        let nearest = hardest.points().iter().filter(|point| point.gap <= hardest.least_gap() + 4.0 * pair.tolerance);
        let (sum, count) = nearest.fold((D::Vector::ZERO, 0.0), |(sum, count), point| (sum + point.arm, count + 1.0));
        let body = &self.bodies[pair.bodies[1]];
        let since_bounce = body.motion.linear * (1.0 - body.bounced_at.filter(|_| hardest.has_bounced).unwrap_or(1.0));
        touch.point = (body.center + (sum * crate::math::invert_or_zero(count) - since_bounce)).rounded();
        (touch.normal, touch.approach_speed) = (hardest.normal, hardest.approach_speed);
        touch.impulse = touching().map(|manifold| manifold.impulse).sum();
        self.events.push(Event::Started(touch));
    }

    /// Of a sensor: the point and the normal, if it is overlapped.
    pub(crate) fn report_overlap(&mut self, id: PairId, overlap: Option<(D::Vector, D::Vector)>) {
        let Some((point, normal)) = overlap else { return self.report_touch(id, false) };
        if !std::mem::replace(&mut self.pairs[id].is_touching, true) {
            let [a, b] = self.pairs[id]
                .bodies
                .map(|id| self.bodies[id].velocity.at_arm(Place::new(point) - self.bodies[id].center));
            self.events.push(Event::Started(Touch {
                point,
                normal,
                approach_speed: normal.dot(a - b).max(0.0),
                ..self.touch(id)
            }));
        }
    }
}
