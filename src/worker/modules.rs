//! The engine's code that the first screen of a Chrome trace does not need. It is fetched when it is first called.
//!
//! | Module | Contents |
//! |---|---|
//! | `formats` | All other importers, archives and zstd |
//! | `symbols` | ELF, DWARF and demangling, and changes to the open trace |
//! | `findings` | The rules of the diagnosis, which follows the first picture |
//! | `calls` | The rules for GPUs, ranks and requests |
//! | `tables` | Tables, flame graphs, and the checking of expressions |
//! | `analyses` | Waits, flows, parallelism, comparisons and the like |
//! | `source` | Source listings, the disassembler, and exports of files |
//! | `command` | What the command alone calls. It needs the importers, which `source` should not fetch. |

use std::rc::Rc;

use analysis::{
    context::{Context, DEMANGLE, Demangle, LazyCode},
    findings::{RULES_OF_CALLS, RuleList},
};
use api::{
    protocol::ModuleLoadError,
    request::{AnyRequest, request_types},
};
use import::Registry;
use spanloom::{
    Symbolicate,
    handlers::{self, Task},
    with_handlers,
};

/// Evaluates an expression in a module. The module gets all code that only this expression leads to.
/// A development build is not split.
#[macro_export]
macro_rules! in_module {
    (main, $name:ident: $type:ty = $value:expr) => {
        Ok::<$type, api::protocol::ModuleLoadError>($value)
    };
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

pub async fn registry() -> Result<&'static Registry, ModuleLoadError> {
    in_module!(formats, all_formats: &'static Registry = Registry::ALL)
}

pub const LAZY_CODE: LazyCode =
    LazyCode { demangler: || Box::pin(demangler()), rules_of_calls: || Box::pin(rules_of_calls()) };

async fn demangler() -> Result<Demangle, ModuleLoadError> {
    in_module!(symbols, demangle_symbol: Demangle = DEMANGLE)
}

async fn rules_of_calls() -> Result<RuleList, ModuleLoadError> {
    in_module!(calls, rules_for_calls: RuleList = RULES_OF_CALLS)
}

pub async fn symbolicator() -> Result<Symbolicate, ModuleLoadError> {
    in_module!(symbols, symbolicate_file: Symbolicate = symbols::symbolicate)
}

macro_rules! dispatch {
    ($($module:ident $variant:ident $(if $test:ident)? => $handler:ident,)*) => {
        pub async fn handle(context: Rc<Context>, request: AnyRequest) -> Result<Task, ModuleLoadError> {
            match request {
                $(AnyRequest::$variant(request) $(if request.$test())? => {
                    let handler = in_module!($module, $handler: fn(Rc<Context>, request_types::$variant) -> Task = handlers::$handler)?;
                    Ok(handler(context, request))
                })*
            }
        }
    };
}

with_handlers!(dispatch);
