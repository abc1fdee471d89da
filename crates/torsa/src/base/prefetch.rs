//! Hints that bring memory into the cache.

/// Prefetches the first `bytes` of a value, or the whole value if it is smaller.
#[inline(always)]
pub fn prefetch<T>(value: *const T, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    for offset in lines_of::<T>(bytes.min(size_of::<T>())) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        #[expect(unsafe_code)]
        // SAFETY: every x86-64 processor has the prefetch instruction, and a prefetch does not dereference its pointer.
        unsafe {
            _mm_prefetch::<_MM_HINT_T0>(value.cast::<i8>().wrapping_add(offset))
        };
    }
    let _ = (value, bytes);
}

/// One offset into each cache line that the first `bytes` of a value may occupy, wherever in a line the value begins.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn lines_of<T>(bytes: usize) -> impl Iterator<Item = usize> {
    const LINE: usize = 64;
    let count = if bytes > 1 { (bytes + LINE.saturating_sub(align_of::<T>())).div_ceil(LINE) } else { bytes };
    (0..count).map(move |line| if align_of::<T>() < LINE { (line * LINE).min(bytes - 1) } else { line * LINE })
}
