//! The events of a step.

use super::World;
use crate::base::{BodyId, JointId};
use crate::contacts::{Touch, TouchChange};
use crate::controllers::Characters;
use crate::math::Dimension;

/// An event in a world. Every start of a touch is followed by exactly one end, even if a collider is removed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event<D: Dimension> {
    /// Two colliders began to touch, or one entered a sensor.
    Started(Touch<D>),
    /// Two colliders stopped touching, or one left a sensor.
    Ended(Touch<D>),
    /// Two colliders hit each other with at least the
    /// [`impact_threshold`](crate::ColliderOptions::impact_threshold) of one of them.
    Impact(Touch<D>),
    /// A joint broke, and was removed.
    #[non_exhaustive]
    JointBroke {
        /// The id that the joint had.
        joint: JointId,
        /// The user's tag, which was given when the joint was added.
        tag: u64,
        /// The force at which the joint broke, in N.
        force: D::Vector,
        /// The torque at which the joint broke, in N m.
        torque: D::Angular,
    },
    /// A body's motion stopped being finite, as under a field that returns NaN. The body was stopped where it had been.
    #[doc(alias("NaN", "explosion"))]
    #[non_exhaustive]
    Runaway {
        /// The body that was stopped.
        body: BodyId,
        /// The user's tag, which was given when the body was added.
        tag: u64,
    },
}

impl<D: Dimension> Event<D> {
    /// The event for a contact's change, or `None` while a character keeps the two colliders touching.
    pub(super) fn of_contact(change: TouchChange<D>, characters: &Characters<D>) -> Option<Self> {
        let (TouchChange::Started(touch) | TouchChange::Ended(touch)) = &change;
        (!characters.touches().holds(touch.colliders)).then(|| change.into())
    }

    pub(super) fn tags_mut(&mut self) -> impl Iterator<Item = &mut u64> {
        let (first, second): (&mut [u64], &mut [u64]) = match self {
            Self::Started(touch) | Self::Ended(touch) | Self::Impact(touch) => (&mut touch.tags, &mut touch.body_tags),
            Self::JointBroke { tag, .. } | Self::Runaway { tag, .. } => (std::slice::from_mut(tag), &mut []),
        };
        first.iter_mut().chain(second)
    }
}

impl<D: Dimension> World<D> {
    /// The events of the last step, of the edits before it and of any edits since, in order.
    pub fn events(&self) -> &[Event<D>] {
        &self.events
    }

    /// Removes and returns the events.
    pub fn drain_events(&mut self) -> impl Iterator<Item = Event<D>> {
        self.old_events = 0;
        self.events.drain(..)
    }
}

impl<D: Dimension> From<TouchChange<D>> for Event<D> {
    fn from(change: TouchChange<D>) -> Self {
        match change {
            TouchChange::Started(touch) => Self::Started(touch),
            TouchChange::Ended(touch) => Self::Ended(touch),
        }
    }
}
