//! Code that the first screen does not need. It is fetched when it is first called.
//!
//! | Module | Contents |
//! |---|---|
//! | `panels` | All panels but the summary |
//! | `menus` | The menus, the command palette and the help |

/// Evaluates an expression in a module. The module gets all code that only this expression leads to.
/// A development build is not split.
macro_rules! in_module {
    ($module:ident, $name:ident: $type:ty = $value:expr) => {{
        #[cfg(not(debug_assertions))]
        #[wasm_split_helpers::wasm_split($module, fallible)]
        fn $name() -> Result<$type, wasm_split_helpers::SplitLoaderError> {
            Ok($value)
        }
        #[cfg(debug_assertions)]
        async fn $name() -> Result<$type, ()> {
            Ok($value)
        }
        $name().await.map_err(|_| api::protocol::ModuleLoadError)
    }};
}

pub(crate) use in_module;
