//! Code that the first picture of a Chrome trace does not need, and that is fetched when it is first called.

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("A Spanloom module could not be loaded. Check the network, or reload the page.")]
pub struct ModuleLoadError;

#[cfg(target_arch = "wasm32")]
impl From<wasm_split_helpers::SplitLoaderError> for ModuleLoadError {
    fn from(_: wasm_split_helpers::SplitLoaderError) -> Self {
        Self
    }
}

/// Puts a function of a binary, and all that only it leads to, in the named part. It becomes async, and returns
/// `Result<_, ModuleLoadError>`. A development build is not split.
#[macro_export]
macro_rules! split {
    ($part:ident, $(#[$meta:meta])* $visibility:vis fn $($rest:tt)*) => {
        $(#[$meta])*
        #[cfg(not(debug_assertions))]
        #[wasm_split_helpers::wasm_split($part, fallible)]
        $visibility fn $($rest)*

        $(#[$meta])*
        #[cfg(debug_assertions)]
        $visibility async fn $($rest)*
    };
}

/// The same for a function of the library, whose result is wrapped in `Ok`.
///
/// Only the worker's build cuts the library up: in the page's, each cut would keep its code from being dropped.
macro_rules! in_part {
    ($part:ident, $(#[$meta:meta])* fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty $body:block) => {
        #[cfg(all(feature = "parts", target_arch = "wasm32"))]
        $crate::split!($part, $(#[$meta])* fn $name($($argument: $type),*) -> Result<$output, $crate::parts::ModuleLoadError> {
            Ok($body)
        });

        #[cfg(not(all(feature = "parts", target_arch = "wasm32")))]
        async fn $name($($argument: $type),*) -> Result<$output, $crate::parts::ModuleLoadError> {
            Ok($body)
        }
    };
}

pub(crate) use in_part;
