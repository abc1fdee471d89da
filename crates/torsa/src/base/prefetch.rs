//! Hints that bring memory into the cache.

/// Asks for up to the first `bytes` of a value to be brought into the cache.
#[inline(always)]
pub fn prefetch<T>(value: *const T, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..bytes.min(size_of::<T>())).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        #[expect(unsafe_code)]
        // SAFETY: every x86-64 has the instruction, and it reads nothing.
        unsafe {
            _mm_prefetch::<_MM_HINT_T0>(value.cast::<i8>().wrapping_add(offset))
        };
    }
    let _ = (value, bytes);
}
