//! Software prefetching. The processor's own prefetching stops at the end of each page.

/// Prefetches up to the first `bytes` of a value into the cache. The address need not be valid.
#[inline(always)]
pub fn prefetch<T>(value: *const T, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        const CACHE_LINE: usize = 64;

        for offset in (0..bytes.min(size_of::<T>())).step_by(CACHE_LINE) {
            #[expect(unsafe_code, reason = "the stable language has no safe prefetch")]
            // SAFETY: every x86-64 has the instruction, and it reads nothing.
            unsafe {
                _mm_prefetch::<_MM_HINT_T0>(value.cast::<i8>().wrapping_add(offset));
            }
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (value, bytes);
}
