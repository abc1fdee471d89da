//! The choice of SIMD width.

/// The most SIMD lanes that the solver may use. Every width gives the same results, bit for bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
#[non_exhaustive]
pub enum SimdWidth {
    /// Four lanes: SSE2, NEON or WebAssembly SIMD.
    Four,
    /// Eight lanes: AVX2.
    Eight,
    /// Sixteen lanes: AVX-512.
    Sixteen,
    /// The widest lanes that the processor has.
    #[default]
    Widest,
}
