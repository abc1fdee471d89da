//! What happened in a step.

use super::World;
use crate::base::{BodyId, JointId};
use crate::contacts::{Touch, TouchChange};
use crate::controllers::Characters;
use crate::math::Dimension;

/// Something that happened. Every start of a touch is followed by exactly one end, also when a collider is removed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event<D: Dimension> {
    /// Two colliders began to touch, or one entered a sensor.
    Started(Touch<D>),
    /// They parted.
    Ended(Touch<D>),
    /// Two colliders struck each other with at least the [`impact_threshold`](crate::ColliderOptions::impact_threshold) of one.
    Impact(Touch<D>),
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
    #[doc(alias("NaN", "explosion"))]
    #[non_exhaustive]
    Runaway {
        /// Which.
        body: BodyId,
        /// The number that it was added with.
        tag: u64,
    },
}

impl<D: Dimension> Event<D> {
    /// `None` while a character keeps the two touching.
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
    /// What happened in the last step and in the edits before it, in order, and in any edits since.
    pub fn events(&self) -> &[Event<D>] {
        &self.events
    }

    /// Takes the events.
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
