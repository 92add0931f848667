//! Code that the first screen does not need, and that is fetched when it is first called.

#[macro_export]
macro_rules! split {
    ($part:ident, $(#[$meta:meta])* $visibility:vis fn $($rest:tt)*) => {
        $(#[$meta])*
        $visibility async fn $($rest)*
    };
}
