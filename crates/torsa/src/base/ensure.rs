//! The assertion that validators are written with.

/// Returns an error from the enclosing function if the condition is false. The error names the condition and the
/// values.
macro_rules! ensure {
    ($holds:expr, $($about:expr),+) => {
        if let false = $holds {
            return Err(format!("{} fails for {:?}", stringify!($holds), ($($about),+)));
        }
    };
}
