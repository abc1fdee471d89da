//! The assertion that validators are written with.

/// Returns a description of a condition that fails, and of what it fails for.
macro_rules! ensure {
    ($holds:expr, $($about:expr),+) => {
        if let false = $holds {
            return Err(format!("{} fails for {:?}", stringify!($holds), ($($about),+)));
        }
    };
}
