use std::mem::MaybeUninit;
use std::ops::IndexMut;

use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x4, f64x2};

use super::halves::Halves;
use super::{Real, Row};
use crate::base::SimdWidth;

/// The number of lanes in the widest register.
pub const MAX_LANES: usize = 16;

/// A table whose rows each consist of blocks of four numbers.
pub trait Table {
    /// Reads `COUNT` numbers of a row, from the start of block `part`.
    fn read<const COUNT: usize>(&self, row: u32, part: usize) -> &[f32; COUNT];
    fn write<const COUNT: usize>(&self, row: u32, part: usize, numbers: [f32; COUNT]);
}

/// A register of `f32`.
///
/// # Safety
///
/// Its gathers and scatters may use only the rows that they are given, and a gather may only read, with no reference
/// kept.
pub unsafe trait Lanes: Real + IndexMut<usize, Output = f32> {
    /// A row number for each lane.
    type Indices: Copy + Default + Send + Sync + AsRef<[u32]> + AsMut<[u32]>;

    /// Builds a register from as many of these blocks as it holds.
    fn of_blocks(self, blocks: [&[f32; 4]; MAX_LANES / 4]) -> Self;
    /// Extracts one block of four lanes, which reverses [`Self::of_blocks`].
    fn block(&self, index: usize) -> [f32; 4];
    /// A bit for each lane whose bit pattern has any of the bits of `mask`.
    fn lanes_with_bits(self, mask: u32) -> u32;
    /// The greatest positive number in any lane, or zero if there is none.
    fn greatest(self) -> f32;

    /// The four numbers in block `part` of each lane's row, as four registers.
    fn gather(self, rows: &impl Table, indices: &Self::Indices, part: usize) -> [Self; 4];
    fn scatter(columns: [Self; 4], rows: &impl Table, indices: &Self::Indices, part: usize);

    /// Gathers the first two blocks of each lane's row.
    #[inline(always)]
    fn gather_two(self, rows: &impl Table, indices: &Self::Indices) -> [[Self; 4]; 2] {
        [self.gather(rows, indices, 0), self.gather(rows, indices, 1)]
    }

    #[inline(always)]
    fn scatter_two([first, second]: [[Self; 4]; 2], rows: &impl Table, indices: &Self::Indices) {
        Self::scatter(first, rows, indices, 0);
        Self::scatter(second, rows, indices, 1);
    }
}

/// A register as blocks of four lanes.
trait Blocks: Lanes {
    /// Two registers whose blocks are `[a0, b0, a1, b1]` and `[a2, b2, a3, b3]`.
    fn interleave_blocks(self, other: Self) -> (Self, Self);
    /// Loads a register whose block k is block `part` of row `indices[4 k + lane]`.
    fn load_blocks(self, rows: &impl Table, indices: &Self::Indices, lane: usize, part: usize) -> Self;
}

/// Transposes each 4 x 4 block.
#[inline(always)]
fn transpose<L: Blocks>([a, b, c, d]: [L; 4]) -> [L; 4] {
    let (ac_low, ac_high) = a.interleave_blocks(c);
    let (bd_low, bd_high) = b.interleave_blocks(d);
    let (first, second) = ac_low.interleave_blocks(bd_low);
    let (third, fourth) = ac_high.interleave_blocks(bd_high);
    [first, second, third, fourth]
}

#[inline(always)]
fn read_rows<L: Blocks>(zero: L, row_of: impl Fn(usize) -> Row) -> Row<L> {
    let mut halves = [[zero; 4]; 2];
    for lane in 0..4 {
        let mut rows = [[0.0; 8]; MAX_LANES / 4];
        for (block, row) in rows.iter_mut().enumerate().take(L::COUNT / 4) {
            *row = row_of(4 * block + lane);
        }
        for (half, registers) in halves.iter_mut().enumerate() {
            registers[lane] = zero.of_blocks(rows.each_ref().map(|row| &row.as_chunks().0[half]));
        }
    }
    let ([a, b, c, d], [e, f, g, h]) = (transpose(halves[0]), transpose(halves[1]));
    [a, b, c, d, e, f, g, h]
}

#[inline(always)]
fn write_rows<L: Blocks>([a, b, c, d, e, f, g, h]: Row<L>, mut write: impl FnMut(usize, Row)) {
    let (front, back) = (transpose([a, b, c, d]), transpose([e, f, g, h]));
    // The compiler would turn a loop over the blocks into scatter instructions, which are many times slower.
    macro_rules! write_blocks {
        ($($block:literal)*) => {$(
            for lane in 0..if $block < L::COUNT / 4 { 4 } else { 0 } {
                let ([a, b, c, d], [e, f, g, h]) = (front[lane].block($block), back[lane].block($block));
                write(4 * $block + lane, [a, b, c, d, e, f, g, h]);
            }
        )*};
    }
    write_blocks!(0 1 2 3);
}

/// Makes the compiler align the caller's stack for a `T`. The compiler does not do so for the registers that it spills,
/// which would then straddle cache lines and pages.
#[inline(always)]
fn align_stack<T>() {
    std::hint::black_box(&mut MaybeUninit::<T>::uninit());
}

macro_rules! number_basics {
    ($element:ty, $count:literal) => {
        type Element = $element;
        const COUNT: usize = $count;

        #[inline(always)]
        fn splat(self, value: $element) -> Self {
            SimdBase::splat(self.simd, value)
        }

        #[inline(always)]
        fn lane(&self, lane: usize) -> $element {
            self[lane]
        }

        #[inline(always)]
        fn set_lane(&mut self, lane: usize, value: $element) {
            self[lane] = value;
        }

        #[inline(always)]
        fn select_lt(self, other: Self, then: Self, otherwise: Self) -> Self {
            self.simd_lt(other).select(then, otherwise)
        }

        /// On x86, the minimum and maximum instructions match the selects that other platforms use, and take a third of
        /// the time.
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        #[inline(always)]
        fn min(self, other: Self) -> Self {
            SimdBase::min(self, other)
        }

        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        #[inline(always)]
        fn max(self, other: Self) -> Self {
            SimdBase::max(self, other)
        }

        #[inline(always)]
        fn any_below(self, other: Self) -> bool {
            self.simd_lt(other).any_true()
        }

        #[inline(always)]
        fn vectorize<R>(self, kernel: impl FnOnce() -> R) -> R {
            self.simd.vectorize(
                #[inline(always)]
                || {
                    align_stack::<Self>();
                    kernel()
                },
            )
        }
    };
}

/// Implements arithmetic for a register of `$count` lanes of `f32`, and for a register of `$half` lanes of `f64`.
macro_rules! registers {
    ([$($simd:ident)?] $single:ty, $count:literal, $double:ty, $half:literal) => {
        impl$(<$simd: Simd>)? crate::math::wide::Number for $single {
            number_basics!(f32, $count);
        }

        impl$(<$simd: Simd>)? crate::math::wide::Number for $double {
            number_basics!(f64, $half);
        }

        impl$(<$simd: Simd>)? Real for $single {
            type Double = Halves<$double>;

            #[inline(always)]
            fn square_root(self) -> Self {
                self.sqrt()
            }

            #[inline(always)]
            fn widened(self) -> Self::Double {
                let (low, high) = self.widen();
                Halves(low, high)
            }

            #[inline(always)]
            fn narrowed(Halves(low, high): Self::Double) -> Self {
                low.narrow(high)
            }

            #[inline(always)]
            fn bits(self) -> u32 {
                self.simd_gt(Self::splat(self.simd, 0.0)).to_bitmask() as u32
            }

            #[inline(always)]
            fn read_rows(self, row_of: impl Fn(usize) -> Row) -> Row<Self> {
                read_rows(self, row_of)
            }

            #[inline(always)]
            fn write_rows(columns: Row<Self>, write: impl FnMut(usize, Row)) {
                write_rows(columns, write);
            }
        }
    };
}

macro_rules! lanes_basics {
    ($count:literal, $bits:ident) => {
        type Indices = [u32; $count];

        #[inline(always)]
        fn block(&self, index: usize) -> [f32; 4] {
            self.as_array().as_chunks().0[index]
        }

        #[inline(always)]
        fn greatest(self) -> f32 {
            let zero = Self::splat(self.simd, 0.0);
            self.simd_gt(zero).select(self, zero).reduce_max()
        }

        #[inline(always)]
        fn lanes_with_bits(self, mask: u32) -> u32 {
            let bits = self.bitcast::<fearless_simd::$bits<_>>() & mask;
            (!bits.simd_eq(0)).to_bitmask() as u32
        }

        #[inline(always)]
        fn gather(self, rows: &impl Table, indices: &[u32; $count], part: usize) -> [Self; 4] {
            transpose([
                self.load_blocks(rows, indices, 0, part),
                self.load_blocks(rows, indices, 1, part),
                self.load_blocks(rows, indices, 2, part),
                self.load_blocks(rows, indices, 3, part),
            ])
        }
    };
}

macro_rules! scatter_by_blocks {
    ($count:literal) => {
        #[inline(always)]
        fn scatter(columns: [Self; 4], rows: &impl Table, indices: &[u32; $count], part: usize) {
            #[inline(always)]
            fn store(blocks: &[f32; $count], rows: &impl Table, indices: &[u32; $count], lane: usize, part: usize) {
                let blocks = blocks.as_chunks::<4>().0;
                for k in 0..$count / 4 {
                    rows.write(indices[4 * k + lane], part, blocks[k]);
                }
            }
            let [a, b, c, d] = transpose(columns);
            store(a.as_array(), rows, indices, 0, part);
            store(b.as_array(), rows, indices, 1, part);
            store(c.as_array(), rows, indices, 2, part);
            store(d.as_array(), rows, indices, 3, part);
        }
    };
}

#[inline(always)]
fn block<S: Simd>(simd: S, rows: &impl Table, index: u32, part: usize) -> f32x4<S> {
    f32x4::load_array_ref(simd, rows.read(index, part))
}

registers!([S] f32x4<S>, 4, f64x2<S>, 2);

// SAFETY: its gather and scatter keep to the given rows.
unsafe impl<S: Simd> Lanes for f32x4<S> {
    lanes_basics!(4, u32x4);
    scatter_by_blocks!(4);

    #[inline(always)]
    fn of_blocks(self, [only, ..]: [&[f32; 4]; 4]) -> Self {
        f32x4::load_array_ref(self.simd, only)
    }
}

impl<S: Simd> Blocks for f32x4<S> {
    #[inline(always)]
    fn interleave_blocks(self, other: Self) -> (Self, Self) {
        self.interleave(other)
    }

    #[inline(always)]
    fn load_blocks(self, rows: &impl Table, indices: &[u32; 4], lane: usize, part: usize) -> Self {
        block(self.simd, rows, indices[lane], part)
    }
}

/// Work that is written once for any register width.
pub trait WideJob {
    fn run<L: Lanes>(self, zero: L);
}

/// Runs `job` on the widest registers that the processor has and `width` allows.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
pub fn dispatch(width: SimdWidth, job: impl WideJob) {
    let level = Level::new();
    match (level.as_avx512(), level.as_avx2(), level.as_sse2()) {
        (Some(simd), ..) if width >= SimdWidth::Sixteen => job.run(fearless_simd::f32x16::splat(simd, 0.0)),
        (_, Some(simd), _) if width >= SimdWidth::Eight => job.run(fearless_simd::f32x8::splat(simd, 0.0)),
        (.., Some(simd)) => job.run(f32x4::splat(simd, 0.0)),
        _ => unreachable!("Rust's x86 targets all have SSE2"),
    }
}

#[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
pub fn dispatch(_: SimdWidth, job: impl WideJob) {
    fearless_simd::dispatch!(Level::new(), simd => job.run(f32x4::splat(simd, 0.0)));
}

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod x86 {
    #[cfg(target_arch = "x86")]
    use std::arch::x86::*;
    #[cfg(target_arch = "x86_64")]
    use std::arch::x86_64::*;

    use fearless_simd::prelude::*;
    use fearless_simd::{Avx2, Avx512, f32x4, f32x8, f32x16, f64x4, f64x8, kernel};

    use super::{Blocks, Halves, Lanes, Real, Row, Table, align_stack, block, read_rows, transpose, write_rows};

    registers!([] f32x8<Avx2>, 8, f64x4<Avx2>, 4);
    registers!([] f32x16<Avx512>, 16, f64x8<Avx512>, 8);

    kernel!(
        #[inline(always)]
        fn unpack_256(simd: Avx2, a: __m256, b: __m256) -> (f32x8<Avx2>, f32x8<Avx2>) {
            (_mm256_unpacklo_ps(a, b).simd_into(simd), _mm256_unpackhi_ps(a, b).simd_into(simd))
        }
    );

    kernel!(
        #[inline(always)]
        fn unpack_512(simd: Avx512, a: __m512, b: __m512) -> (f32x16<Avx512>, f32x16<Avx512>) {
            (_mm512_unpacklo_ps(a, b).simd_into(simd), _mm512_unpackhi_ps(a, b).simd_into(simd))
        }
    );

    kernel!(
        /// Returns the even blocks of both registers, and then their odd blocks.
        #[inline(always)]
        fn unzip_blocks(simd: Avx512, a: __m512, b: __m512) -> (f32x16<Avx512>, f32x16<Avx512>) {
            let (even, odd) =
                (_mm512_shuffle_f32x4::<0b10_00_10_00>(a, b), _mm512_shuffle_f32x4::<0b11_01_11_01>(a, b));
            (even.simd_into(simd), odd.simd_into(simd))
        }
    );

    kernel!(
        /// Interleaves even and odd blocks, which reverses `unzip_blocks`.
        #[inline(always)]
        fn zip_blocks(simd: Avx512, even: __m512, odd: __m512) -> (f32x16<Avx512>, f32x16<Avx512>) {
            let (even, odd) = (_mm512_castps_pd(even), _mm512_castps_pd(odd));
            let low = _mm512_permutex2var_pd(even, _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11), odd);
            let high = _mm512_permutex2var_pd(even, _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15), odd);
            (_mm512_castpd_ps(low).simd_into(simd), _mm512_castpd_ps(high).simd_into(simd))
        }
    );

    kernel!(
        /// Interleaves two registers, taking a pair of numbers from each in turn.
        #[inline(always)]
        fn zip_pairs(simd: Avx512, a: __m512, b: __m512) -> (f32x16<Avx512>, f32x16<Avx512>) {
            let (a, b) = (_mm512_castps_pd(a), _mm512_castps_pd(b));
            let low = _mm512_permutex2var_pd(a, _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11), b);
            let high = _mm512_permutex2var_pd(a, _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15), b);
            (_mm512_castpd_ps(low).simd_into(simd), _mm512_castpd_ps(high).simd_into(simd))
        }
    );

    // SAFETY: its gather and scatter keep to the given rows.
    unsafe impl Lanes for f32x8<Avx2> {
        lanes_basics!(8, u32x8);
        scatter_by_blocks!(8);

        #[inline(always)]
        fn of_blocks(self, [a, b, ..]: [&[f32; 4]; 4]) -> Self {
            f32x4::load_array_ref(self.simd, a).combine(f32x4::load_array_ref(self.simd, b))
        }
    }

    impl Blocks for f32x8<Avx2> {
        #[inline(always)]
        fn interleave_blocks(self, other: Self) -> (Self, Self) {
            unpack_256(self.simd, self.into(), other.into())
        }

        #[inline(always)]
        fn load_blocks(self, rows: &impl Table, indices: &[u32; 8], lane: usize, part: usize) -> Self {
            block(self.simd, rows, indices[lane], part).combine(block(self.simd, rows, indices[lane + 4], part))
        }
    }

    // SAFETY: its gather and scatter keep to the given rows.
    unsafe impl Lanes for f32x16<Avx512> {
        lanes_basics!(16, u32x16);

        #[inline(always)]
        fn of_blocks(self, [a, b, c, d]: [&[f32; 4]; 4]) -> Self {
            let low = f32x4::load_array_ref(self.simd, a).combine(f32x4::load_array_ref(self.simd, b));
            low.combine(f32x4::load_array_ref(self.simd, c).combine(f32x4::load_array_ref(self.simd, d)))
        }

        /// This avoids `transpose`, which the compiler would split into one transposition for each block, at four times
        /// the work.
        #[inline(always)]
        fn scatter([x, y, z, w]: [Self; 4], rows: &impl Table, indices: &[u32; 16], part: usize) {
            let (front, back) = (x.interleave_blocks(y), z.interleave_blocks(w));
            for (first, (front, back)) in [(0, (front.0, back.0)), (2, (front.1, back.1))] {
                let (low, high) = zip_pairs(x.simd, front.into(), back.into());
                for (first, register) in [(first, low), (first + 8, high)] {
                    for (lane, &block) in [0, 1, 4, 5].into_iter().zip(register.as_array().as_chunks::<4>().0) {
                        rows.write(indices[first + lane], part, block);
                    }
                }
            }
        }

        /// Each register is loaded with two whole rows, which halves the number of loads.
        #[inline(always)]
        fn gather_two(self, rows: &impl Table, indices: &[u32; 16]) -> [[Self; 4]; 2] {
            let (mut firsts, mut seconds) = ([self; 4], [self; 4]);
            for lane in 0..4 {
                let mut halves = [self; 2];
                for half in 0..2 {
                    let low = f32x8::load_array_ref(self.simd, rows.read(indices[lane + 8 * half], 0));
                    halves[half] =
                        low.combine(f32x8::load_array_ref(self.simd, rows.read(indices[lane + 8 * half + 4], 0)));
                }
                (firsts[lane], seconds[lane]) = unzip_blocks(self.simd, halves[0].into(), halves[1].into());
            }
            [transpose(firsts), transpose(seconds)]
        }

        #[inline(always)]
        fn scatter_two([first, second]: [[Self; 4]; 2], rows: &impl Table, indices: &[u32; 16]) {
            let (firsts, seconds) = (transpose(first), transpose(second));
            for lane in 0..4 {
                let (low, high) = zip_blocks(first[0].simd, firsts[lane].into(), seconds[lane].into());
                for (half, register) in [low, high].into_iter().enumerate() {
                    let (low, high) = register.split();
                    rows.write(indices[lane + 8 * half], 0, *low.as_array());
                    rows.write(indices[lane + 8 * half + 4], 0, *high.as_array());
                }
            }
        }
    }

    impl Blocks for f32x16<Avx512> {
        #[inline(always)]
        fn interleave_blocks(self, other: Self) -> (Self, Self) {
            unpack_512(self.simd, self.into(), other.into())
        }

        #[inline(always)]
        fn load_blocks(self, rows: &impl Table, indices: &[u32; 16], lane: usize, part: usize) -> Self {
            let simd = self.simd;
            let low = block(simd, rows, indices[lane], part).combine(block(simd, rows, indices[lane + 4], part));
            let high = block(simd, rows, indices[lane + 8], part).combine(block(simd, rows, indices[lane + 12], part));
            low.combine(high)
        }
    }
}
