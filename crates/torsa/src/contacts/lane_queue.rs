//! Queues of pairs of convex parts that are to be collided in SIMD lanes, and the results.

use arrayvec::ArrayVec;

use super::manifold::Manifold;
use super::manifold_builder::{ManifoldBuilder, Outcome};
use super::wide_builder::{Method, WideBuilder};
use crate::geometry::shape::Core;
use crate::geometry::sweep::SweptPair;
use crate::math::Dimension;
use crate::math::wide::{Lanes, MAX_LANES};

/// The kernels' results for some pairs of parts, in the order that the pairs were queued.
#[derive(Clone, Default)]
pub struct Findings<D: Dimension> {
    outcomes: Vec<Option<Outcome<D>>>,
    /// One manifold for each outcome that is a contact.
    manifolds: Vec<Manifold<D>>,
}

impl<D: Dimension> Findings<D> {
    pub fn len(&self) -> usize {
        self.outcomes.len()
    }

    /// Returns a function that gives the next outcome, and adds its manifold to a list.
    pub fn reader(&self) -> impl FnMut(&mut Vec<Manifold<D>>) -> Option<Outcome<D>> {
        let (mut outcomes, mut found) = (self.outcomes.iter(), self.manifolds.iter());
        move |manifolds| {
            let outcome = (*outcomes.next()?)?;
            if let Outcome::Contact(_) = outcome {
                manifolds.push(*found.next()?);
            }
            Some(outcome)
        }
    }

    pub fn clear(&mut self) {
        self.outcomes.clear();
        self.manifolds.clear();
    }
}

/// A batch of pairs that wait for one kernel. Each filled lane has a `T` that identifies its owner.
pub struct LaneQueue<T, D: Dimension, L: Lanes> {
    method: Method,
    pub builder: WideBuilder<D, L>,
    pub owners: ArrayVec<T, MAX_LANES>,
}

impl<T, D: Dimension, L: Lanes> LaneQueue<T, D, L> {
    pub fn new(zero: L) -> Self {
        Self { method: Method::Balls, builder: WideBuilder::new(zero), owners: ArrayVec::new() }
    }

    /// Whether the queue must be emptied before it can take a pair with this method.
    #[inline(always)]
    pub fn is_full_for(&self, method: Method) -> bool {
        self.owners.len() == L::COUNT || self.method != method
    }

    #[inline(always)]
    pub fn push(&mut self, owner: T, method: Method, builder: &ManifoldBuilder<D>, swept: &SweptPair<D>) {
        self.method = method;
        self.builder.stage(self.owners.len(), method, builder, swept);
        self.owners.push(owner);
    }

    /// Runs the kernel on the filled lanes.
    pub fn build(&mut self) {
        if !self.owners.is_empty() {
            self.builder.build(self.method);
        }
    }
}

/// A queue whose lanes each keep their index in the findings, and the vector from A's centre of mass to B's.
pub type PartQueue<D, L> = LaneQueue<(usize, <D as Dimension>::Vector), D, L>;

impl<D: Dimension, L: Lanes> PartQueue<D, L> {
    /// Reserves an entry in the findings for two parts, and queues them. The entry stays empty if they have no kernel.
    #[inline(always)]
    pub fn push_parts(&mut self, builder: &ManifoldBuilder<D>, swept: &SweptPair<D>, findings: &mut Findings<D>) {
        if let Some(method) = swept.a.convex.core.kernel(&swept.b.convex.core).map(Method::Cores) {
            if self.is_full_for(method) {
                self.empty_into(findings);
            }
            self.push((findings.len(), builder.offset), method, builder, swept);
        }
        findings.outcomes.push(None);
    }

    #[inline(never)]
    pub fn empty_into(&mut self, findings: &mut Findings<D>) {
        self.build();
        for (lane, (place, offset)) in self.owners.drain(..).enumerate() {
            if self.builder.has_outcome(lane) {
                findings.outcomes[place] = Some(self.builder.outcome(lane, offset, &mut findings.manifolds));
            }
        }
    }
}
