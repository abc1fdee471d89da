//! The timer of a body's rest, which decides when it may sleep.

use crate::base::tuning::REST_TIME;

/// A slow body is settling if its speed falls to this fraction during its rest.
const SETTLING_FRACTION: f32 = 0.5;

#[derive(Clone, Copy, Default)]
pub struct Rest {
    /// The time for which the body has been at rest, in s.
    time: f32,
    /// The speed when the rest began, in m/s.
    first_speed: f32,
    /// Whether water, wheels or ground friction hold the body up, so that it needs no contact to rest.
    pub is_supported: bool,
}

impl Rest {
    /// Resets the timer.
    #[inline]
    pub fn disturb(&mut self) {
        self.time = 0.0;
    }

    /// Counts a step in which the body was slow. A body that is slow but not slowing is rolling on or starting to
    /// topple, so its timer is reset unless it `is_still`.
    #[inline]
    pub fn count(&mut self, speed: f32, dt: f32, is_still: impl FnOnce() -> bool) {
        if self.time == 0.0 {
            (self.time, self.first_speed) = (dt.min(0.5 * REST_TIME), speed);
        } else if !self.is_long_enough() {
            self.time += dt;
            if self.is_long_enough() && speed > SETTLING_FRACTION * self.first_speed && !is_still() {
                self.disturb();
            }
        }
    }

    /// Whether the rest began within the last `time`.
    pub fn is_newer_than(&self, time: f32) -> bool {
        self.time <= time
    }

    #[inline]
    pub fn is_long_enough(&self) -> bool {
        self.time >= REST_TIME
    }
}
