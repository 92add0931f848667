//! The engine's host under Node, for the command. loader/headless.js calls these exports.

mod file;
mod host;
mod subcommands;
mod system;

use api::export::NamedBytes;
use futures_util::{FutureExt, future::LocalBoxFuture};
use js_sys::{Array, Uint8Array};
use spanloom::export::command::{CommandInput, SelectRequest, select};
use wasm_bindgen::{JsValue, prelude::*};
use wasm_bindgen_futures::spawn_local;

use self::{file::NodeFile, host::NodeHost, subcommands::NodeSystem, system::JsSystem};
use crate::{helper, in_module, port::Port};

async fn select_as_json(system: JsSystem, request: String, files: Array) -> Result<Array, String> {
    let request: SelectRequest = serde_json::from_str(&request).map_err(|error| error.to_string())?;
    let source = |(file, input): (_, &CommandInput)| NodeFile { system: system.clone(), file, size: input.size };
    let sources: Vec<_> = files.iter().zip(&request.inputs).map(source).collect();
    let selection = select(&NodeHost::new(&system, &sources), request, &sources).await?;
    let to_js = |bytes: &Option<Vec<u8>>| JsValue::from(bytes.as_deref().map(Uint8Array::from));
    let json = serde_json::to_string(&selection).map_err(|error| error.to_string())?;
    let named = |file: &NamedBytes| Array::of2(&file.path.as_str().into(), &Uint8Array::from(&file.bytes[..]));
    let (repacked, program): (Array, Array) =
        (selection.repacked.iter().map(to_js).collect(), selection.program.iter().map(named).collect());
    Ok(Array::of3(&json.into(), &repacked, &program))
}

async fn run_subcommand(system: JsSystem, args: Array) -> JsValue {
    let args: Vec<_> = args.iter().filter_map(|arg| arg.as_string()).collect();
    (cli::run(&NodeSystem(system), &args).await as u8).into()
}

/// It takes a [`SelectRequest`] as JSON, and gives a `Selection` as JSON, its repacked files and the program's.
#[wasm_bindgen]
pub async fn select_files(system: JsSystem, request: String, files: Array) -> Result<Array, JsError> {
    type Start = fn(JsSystem, String, Array) -> LocalBoxFuture<'static, Result<Array, String>>;
    let start = in_module!(command, selector: Start = |system, request, files| select_as_json(system, request, files).boxed_local())?;
    start(system, request, files).await.map_err(|message| JsError::new(&message))
}

/// Gives the exit status.
#[wasm_bindgen]
pub async fn run_command(system: JsSystem, args: Array) -> Result<JsValue, JsError> {
    type Start = fn(JsSystem, Array) -> LocalBoxFuture<'static, JsValue>;
    let start = in_module!(command, runner: Start = |system, args| run_subcommand(system, args).boxed_local())?;
    Ok(start(system, args).await)
}

/// Reads chunks for the thread at the other end of the port.
#[wasm_bindgen]
pub fn help(port: JsValue) {
    spawn_local(helper::serve(Port::new(port)));
}
