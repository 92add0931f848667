//! Makes the files that the page saves: the trace in another format, and the parts of an exported HTML page.

use std::{io, rc::Rc};

use analysis::context::Context;
use api::{
    export::{ExportRequest, Repack},
    protocol::{Repacked, ToPage, encode},
};
use convert::Output;
use futures_util::{FutureExt, future::LocalBoxFuture};
use js_sys::Array;
use serde_bytes::ByteBuf;
use spanloom::{ByteSource, Outcome};
use web_sys::File;

use crate::{
    blob::BlobSource,
    in_module,
    modules::{self, registry},
    port::Port,
};

/// Each file's path and parts. A browser keeps blobs outside the worker's memory, and on disk if they are large.
#[derive(Default)]
struct Blobs(Vec<(String, Array)>);

impl io::Write for Blobs {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.is_empty() {
            self.create("")?;
        }
        self.0[self.0.len() - 1].1.push(&BlobSource::of_bytes(bytes).0);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Output for Blobs {
    fn create(&mut self, path: &str) -> io::Result<()> {
        self.0.push((path.into(), Array::new()));
        Ok(())
    }
}

async fn send_files(context: Rc<Context>, request: Box<ExportRequest>) -> Vec<u8> {
    let mut blobs = Blobs::default();
    let outcome = modules::export(&context, &request, &mut blobs).await;
    if outcome.is_ok() {
        let files = blobs.0.iter().filter_map(|(path, parts)| File::new_with_blob_sequence(parts, path).ok());
        Port::to_page().post(&ToPage::Exported, &files.collect::<Array>());
    }
    encode(&outcome)
}

pub async fn export_files(context: Rc<Context>, request: Box<ExportRequest>) -> Outcome {
    type Start = fn(Rc<Context>, Box<ExportRequest>) -> LocalBoxFuture<'static, Vec<u8>>;
    let start = in_module!(source, exporter: Start = |context, request| send_files(context, request).boxed_local())?;
    Ok(start(context, request).await)
}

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
