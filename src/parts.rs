//! Code that the first picture of a Chrome trace does not need, and that is fetched when it is first called.

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("A part of Spanloom could not be fetched. Check the network, or reload the page.")]
pub struct MissingPart;

#[cfg(target_arch = "wasm32")]
impl From<wasm_split_helpers::SplitLoaderError> for MissingPart {
    fn from(_: wasm_split_helpers::SplitLoaderError) -> Self {
        Self
    }
}

/// Puts a function, and all that only it leads to, in the named part. It becomes async, and can fail.
///
/// Only the worker's build cuts the library up: in the page's, each cut would keep its code from being dropped.
macro_rules! in_part {
    ($part:ident, $(#[$meta:meta])* fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty $body:block) => {
        $(#[$meta])*
        #[cfg(all(feature = "parts", target_arch = "wasm32"))]
        #[wasm_split_helpers::wasm_split($part, fallible)]
        fn $name($($argument: $type),*) -> Result<$output, $crate::parts::MissingPart> {
            Ok($body)
        }

        #[cfg(not(all(feature = "parts", target_arch = "wasm32")))]
        async fn $name($($argument: $type),*) -> Result<$output, $crate::parts::MissingPart> {
            Ok($body)
        }
    };
}

pub(crate) use in_part;
