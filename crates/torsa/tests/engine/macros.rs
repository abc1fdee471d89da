//! Macros for the tests of the engine and of the plugin.

/// Runs each generic function as two tests, one in each dimension.
macro_rules! in_both {
    ($($name:ident),+ $(,)?) => {
        mod plane {
            $(#[test] fn $name() { super::$name::<torsa::Dim2>() })+
        }
        mod space {
            $(#[test] fn $name() { super::$name::<torsa::Dim3>() })+
        }
    };
}

macro_rules! assert_near {
    ($found:expr, $expected:expr, $tolerance:expr $(, $context:expr)*) => {{
        let (found, expected) = ($found, $expected);
        let error = torsa::Linear::length(found - expected);
        assert!(error <= $tolerance, "{found:?} is {error} from {expected:?}, with {:?}", ($(&$context,)*));
    }};
}
