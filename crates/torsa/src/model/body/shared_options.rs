//! Sharing one copy of their options among bodies, which mostly have one of a few.

use std::sync::Arc;

use arrayvec::ArrayVec;

use super::BodyOptions;

/// A game that spawns more sorts of body than this in turn has some copies.
const REMEMBERED: usize = 16;

/// The options that were last given to bodies. The latest are last.
#[derive(Clone, Default)]
pub struct SharedOptions(ArrayVec<Arc<BodyOptions>, REMEMBERED>);

impl SharedOptions {
    pub fn share(&mut self, options: BodyOptions) -> Arc<BodyOptions> {
        let shared = match self.0.iter().rposition(|known| **known == options) {
            Some(place) => self.0.remove(place),
            None => Arc::new(options),
        };
        if self.0.is_full() {
            self.0.remove(0);
        }
        self.0.push(shared.clone());
        shared
    }
}
