//! Prepares the files of an exported HTML page, for the page and for the command.

use std::{ops::Range, rc::Rc};

use api::{
    export::{NamedBytes, Repack},
    protocol::{Repacked, encode},
};
use futures_util::{
    FutureExt,
    future::{LocalBoxFuture, ready},
};
use import::{ImportError, Readers, Registry};
use js_sys::{Array, Function, Uint8Array};
use serde_bytes::ByteBuf;
use spanloom::{
    ByteSource, Host, Outcome, Pending,
    export::command::{CommandInput, SelectRequest, select},
};
use wasm_bindgen::{JsValue, prelude::*};

use crate::{blob::BlobSource, in_module, modules::registry};

/// The response is an encoded [`Repacked`].
pub async fn repack_archive(archive: BlobSource, what: Repack) -> Outcome {
    type Start = fn(BlobSource, Repack) -> LocalBoxFuture<'static, Repacked>;
    let start = in_module!(formats, repacker: Start = |archive, what| repack_blob(archive, what).boxed_local())?;
    Ok(encode(&start(archive, what).await))
}

async fn repack_blob(archive: BlobSource, what: Repack) -> Repacked {
    let repacked = async { import::repack(&archive.read_all().await?, &what, &registry).await };
    repacked.await.map(ByteBuf::from).map_err(|error| error.to_string())
}

/// A file that the command's host reads. Its function takes the index of an input, an offset and a length.
struct HostFile {
    read: Function,
    index: usize,
    size: u64,
}

impl ByteSource for HostFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, Range { start, end }: Range<u64>) -> Pending<Vec<u8>> {
        let bytes =
            self.read.call3(&JsValue::NULL, &self.index.into(), &(start as f64).into(), &((end - start) as f64).into());
        let bytes = bytes.ok().map(|bytes| bytes.unchecked_into::<Uint8Array>().to_vec());
        ready(bytes.filter(|bytes| bytes.len() as u64 == end - start).ok_or(ImportError::Unreadable)).boxed_local()
    }
}

struct CommandHost;

impl Host for CommandHost {
    type Source = Rc<dyn ByteSource>;

    fn store(&self, bytes: Vec<u8>) -> Self::Source {
        Rc::new(bytes)
    }

    async fn registry(&self, readers: Readers) -> Result<&'static Registry, ImportError> {
        registry(readers).await
    }
}

async fn select_as_json(request: String, read: Function) -> Result<Array, String> {
    let request: SelectRequest = serde_json::from_str(&request).map_err(|error| error.to_string())?;
    let source =
        |(index, input): (usize, &CommandInput)| Rc::new(HostFile { read: read.clone(), index, size: input.size }) as _;
    let sources: Vec<_> = request.inputs.iter().enumerate().map(source).collect();
    let selection = select(&CommandHost, request, &sources).await?;
    let to_js = |bytes: &Option<Vec<u8>>| JsValue::from(bytes.as_deref().map(Uint8Array::from));
    let json = serde_json::to_string(&selection).map_err(|error| error.to_string())?;
    let named = |file: &NamedBytes| Array::of2(&file.path.as_str().into(), &Uint8Array::from(&file.bytes[..]));
    let (repacked, program): (Array, Array) =
        (selection.repacked.iter().map(to_js).collect(), selection.program.iter().map(named).collect());
    Ok(Array::of3(&json.into(), &repacked, &program))
}

/// For loader/headless.js. It takes a [`SelectRequest`] as JSON, and gives a `Selection` as JSON, its repacked files and the program's.
#[wasm_bindgen]
pub async fn select_files(request: String, read: Function) -> Result<Array, JsError> {
    type Start = fn(String, Function) -> LocalBoxFuture<'static, Result<Array, String>>;
    let start = in_module!(command, selector: Start = |request, read| select_as_json(request, read).boxed_local())?;
    start(request, read).await.map_err(|message| JsError::new(&message))
}
