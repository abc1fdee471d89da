//! Hints that bring memory into the cache.

/// Asks for up to the first `bytes` of a value to be brought into the cache.
#[inline(always)]
pub fn prefetch<T>(value: *const T, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    for offset in lines_of::<T>(bytes.min(size_of::<T>())) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        #[expect(unsafe_code)]
        // SAFETY: every x86-64 has the instruction, and it reads nothing.
        unsafe {
            _mm_prefetch::<_MM_HINT_T0>(value.cast::<i8>().wrapping_add(offset))
        };
    }
    let _ = (value, bytes);
}

/// An offset into each cache line that the first `bytes` of a value may lie in, wherever in a line it begins.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn lines_of<T>(bytes: usize) -> impl Iterator<Item = usize> {
    const LINE: usize = 64;
    let count = if bytes > 1 { (bytes + LINE.saturating_sub(align_of::<T>())).div_ceil(LINE) } else { bytes };
    (0..count).map(move |line| if align_of::<T>() < LINE { (line * LINE).min(bytes - 1) } else { line * LINE })
}
