//! What the planning of one island knows of its bodies.

use super::links::{End, Link, Priority};
use crate::base::JointId;
use crate::contacts::ManifoldId;

#[derive(Clone, Copy, Default)]
pub struct Node {
    /// How far the body, or anything that is welded to it, will travel in this step.
    pub max_travel: f32,
    /// Whether the body has a joint or a wheel, is the root of a cluster, or is a light floating body under a load.
    pub is_articulated: bool,
    /// Whether the body is part of an articulation for which sweeps are not good enough.
    pub is_mechanism: bool,
    /// Whether the body's contacts with loose bodies are swept even though it is part of a mechanism.
    pub has_light_cargo: bool,
}

/// A node for each member, and then one that stands for all the immovable bodies.
#[derive(Default)]
pub struct Nodes(pub Vec<Node>);

impl Nodes {
    #[inline(always)]
    pub fn at(&mut self, end: End) -> &mut Node {
        let last = self.0.len() - 1;
        &mut self.0[last.min(end.place())]
    }

    #[inline(always)]
    pub fn get(&self, end: End) -> &Node {
        &self.0[(self.0.len() - 1).min(end.place())]
    }

    pub fn members(&self) -> &[Node] {
        &self.0[..self.0.len() - 1]
    }

    /// The side that the mechanism is on, if a contact is between a mechanism and a loose body.
    #[inline]
    pub fn side_with_cargo(&self, link: &Link<ManifoldId>) -> Option<usize> {
        let bears =
            |&side: &usize| self.get(link.ends[side]).is_mechanism && !self.get(link.ends[1 - side]).is_articulated;
        (0..2).find(bears).filter(|_| !link.is_anchored())
    }

    /// A contact's priority, raised if it touches a mechanism, whose constraints are the first to be factored.
    #[inline]
    pub fn priority_of_contact(&self, link: &Link<ManifoldId>) -> Priority {
        match self.side_with_cargo(link) {
            Some(side) if self.get(link.ends[side]).has_light_cargo => link.priority,
            _ => self.raised(link, if link.is_anchored() { Priority::Support } else { Priority::Contact }),
        }
    }

    #[inline]
    pub fn priority_of_joint(&self, link: &Link<JointId>) -> Priority {
        self.raised(link, Priority::Joint)
    }

    #[inline(always)]
    fn raised<T>(&self, link: &Link<T>, to: Priority) -> Priority {
        let is_raised = link.priority == Priority::Load && link.ends.iter().any(|&end| self.get(end).is_mechanism);
        if is_raised { to } else { link.priority }
    }
}
