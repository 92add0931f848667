//! The engine's code that the first screen of a Chrome trace does not need. It is fetched when it is first called.
//!
//! | Module | Contents |
//! |---|---|
//! | `formats` | All other importers, archives and zstd |
//! | `batch` | Opening several files as one trace |
//! | `symbols` | ELF, DWARF and demangling, and changes to the open trace |
//! | `findings` | The rules of the diagnosis, which follows the first picture |
//! | `rules` | The rules for GPUs, ranks, requests and comparisons |
//! | `tables` | Tables, flame graphs, and the checking of expressions |
//! | `analyses` | Waits, flows, parallelism, comparisons and the like |
//! | `graph` | The call graph and its layout |
//! | `source` | Source listings, the disassembler, and exports of files |
//! | `sql` | SQLite, the tables that it reads, and the importer of Nsight Systems' databases |
//! | `parquet` | The writer of Parquet files |
//! | `command` | The subcommands and the host for Node. No browser gets it. |

use std::rc::Rc;

use analysis::{
    chrome_json::to_chrome_json,
    context::{Context, DEMANGLE, Demangle},
};
use api::{
    export::{ChromeJsonRequest, ExportError, ExportRequest, StackFormat},
    protocol::ModuleLoadError,
    query::AggregateQuery,
    request::{AnyRequest, request_types},
};
use convert::{Output, write_parquet, write_stacks};
use findings::{LazyRules, lazy_rules};
use futures_util::future::LocalBoxFuture;
use import::{ImportError, Readers, Registry};
use model::Trace;
use spanloom::{SymbolCode, handlers::Task, with_handlers};
use sql::{DUMP_TABLES, DumpTables, MAKE_QUERY_TRACKS, MakeQueryTracks};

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

pub async fn registry(readers: Readers) -> Result<&'static Registry, ImportError> {
    let registry = match readers {
        Readers::Common => in_module!(formats, common_formats: &'static Registry = Registry::COMMON),
        Readers::Sqlite => in_module!(sql, sqlite_formats: &'static Registry = Registry::SQLITE),
    };
    registry.map_err(|error| ImportError::Host(error.to_string()))
}

pub async fn query_track_maker() -> Result<MakeQueryTracks, ModuleLoadError> {
    in_module!(sql, make_query_tracks: MakeQueryTracks = MAKE_QUERY_TRACKS)
}

pub fn context(trace: Trace) -> Context {
    Context::with_demangler(trace, || Box::pin(demangler()))
}

pub async fn export(context: &Context, request: &ExportRequest, output: &mut dyn Output) -> Result<(), ExportError> {
    type Work<'a> = LocalBoxFuture<'a, Result<(), ExportError>>;
    type Events = for<'a> fn(&'a Context, &'a ChromeJsonRequest, &'a mut dyn Output) -> Work<'a>;
    type Stacks = for<'a> fn(&'a Context, StackFormat, &'a AggregateQuery, &'a mut dyn Output) -> Work<'a>;
    type Tables = for<'a> fn(&'a Context, Option<&'a str>, DumpTables, &'a mut dyn Output) -> Work<'a>;
    let missing = |error: ModuleLoadError| ExportError::Failed(error.to_string());
    match request {
        ExportRequest::TraceEvents(request) => {
            let write = in_module!(source, events_writer: Events = |context, request, output| Box::pin(to_chrome_json(context, request, output)));
            write.map_err(missing)?(context, request, output).await
        }
        ExportRequest::Stacks(format, query) => {
            let write = in_module!(source, stacks_writer: Stacks = |context, format, query, output| Box::pin(write_stacks(context, format, query, output)));
            write.map_err(missing)?(context, *format, query, output).await
        }
        ExportRequest::Parquet(name) => {
            let dump = in_module!(sql, table_reader: DumpTables = DUMP_TABLES).map_err(missing)?;
            let write = in_module!(parquet, tables_writer: Tables = |context, name, dump, output| Box::pin(write_parquet(context, name, dump, output)));
            write.map_err(missing)?(context, name.as_deref(), dump, output).await
        }
    }
}

async fn demangler() -> Result<Demangle, ModuleLoadError> {
    in_module!(symbols, demangle_symbol: Demangle = DEMANGLE)
}

async fn load_rules() -> Result<LazyRules, ModuleLoadError> {
    in_module!(rules, further_rules: LazyRules = lazy_rules())
}

pub async fn symbol_code() -> Result<&'static SymbolCode, ModuleLoadError> {
    in_module!(symbols, symbolicate_file: &'static SymbolCode = SymbolCode::FULL)
}

/// The engine's handlers, of which one is replaced so that it fetches some of its code.
mod handlers {
    pub use spanloom::handlers::*;

    use super::{Context, Rc, load_rules, request_types};

    pub fn diagnosis(context: Rc<Context>, request: request_types::Findings) -> Task {
        diagnosis_with(context, request, || Box::pin(load_rules()))
    }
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
