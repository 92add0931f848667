//! The closed set of messages between the page and its worker. Both come from one build, so the bytes that
//! carry them have no version and are never stored.

use postcard::ser_flavors::Flavor;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    export::{ExportRequest, Repack},
    request::AnyRequest,
    sql::QueryTrack,
    trace::{FileSettings, SymbolOptions, TraceInfo},
};

#[derive(Debug, Serialize, Deserialize)]
pub enum ToWorker {
    /// Beside it travel the files, and then a port to each helper. Reading stops after about `max_text_bytes` bytes of text.
    Load {
        files: Vec<InputMeta>,
        max_text_bytes: u64,
    },
    /// Read chunks for the worker at the other end of the port that travels beside this.
    Help,
    Request {
        request_id: u32,
        request: Box<AnyRequest>,
    },
    /// Beside it travel three lists: files that the trace may refer to, each after its path; the traces to add; and a
    /// port to each helper. The response is an [`UpdatedTrace`].
    UpdateTrace {
        request_id: u32,
        update: TraceUpdate,
    },
    /// Beside it travels an archive. The response is a [`Repacked`].
    Repack {
        request_id: u32,
        what: Repack,
    },
    /// The files come as [`ToPage::Exported`], and then the response: a `Result<(), ExportError>`.
    Export {
        request_id: u32,
        request: Box<ExportRequest>,
    },
    /// Stop adding traces.
    Cancel,
    /// The response is no longer wanted.
    CancelRequest {
        request_id: u32,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToPage {
    Progress(LoadProgress),
    /// Until the next trace info, requests are answered about a preview of what has been read.
    Preview(TraceInfo),
    /// The helpers have nothing more to do.
    Read,
    /// With why some of the files were left out.
    Loaded(Result<(TraceInfo, Option<String>), String>),
    /// The encoded [`Request::Response`] travels beside this message.
    Response {
        request_id: u32,
    },
    /// Beside it travels a list of files, each named by its path.
    Exported,
    /// The code for the request could not be fetched.
    NoResponse {
        request_id: u32,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TraceUpdate {
    pub symbol_options: SymbolOptions,
    /// Each at the index of its file's id. A file beyond the end is removed.
    pub file_settings: Vec<FileSettings>,
    pub added: Vec<InputMeta>,
    /// If any are added, the files that were the baseline go.
    pub replaces_baseline: bool,
    pub query_tracks: Vec<QueryTrack>,
}

/// The trace once it is changed. Ids of events, and of tracks if its files differ, mean nothing any more.
#[derive(Debug, Serialize, Deserialize)]
pub struct UpdatedTrace {
    pub trace_info: TraceInfo,
    /// How many of the files it has read and refers to.
    pub taken: u32,
    /// Why some could not be read.
    pub warning: Option<String>,
}

/// Code that is fetched on demand did not come.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("A Spanloom module could not be loaded. Check the network, or reload the page.")]
pub struct ModuleLoadError;

/// A tar archive, or why there is none.
pub type Repacked = Result<serde_bytes::ByteBuf, String>;

/// The two differ if the file is compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LoadProgress {
    pub file_bytes: u64,
    pub text_bytes: u64,
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_after(&mut bytes, message);
    bytes
}

/// The library's own is copied into the code of every field, which adds to the download.
struct Output(Vec<u8>);

impl Flavor for Output {
    type Output = Vec<u8>;

    #[inline(never)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline(never)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<Vec<u8>> {
        Ok(self.0)
    }
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}

/// Adds a message to those in `bytes`.
pub fn encode_after(bytes: &mut Vec<u8>, message: &impl Serialize) {
    *bytes =
        postcard::serialize_with_flavor(message, Output(std::mem::take(bytes))).expect("every message can be encoded");
}

/// The messages that were encoded one after another.
pub fn decode_each<T: DeserializeOwned>(mut bytes: &[u8]) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || {
        let message;
        (message, bytes) = postcard::take_from_bytes(bytes).ok()?;
        Some(message)
    })
}

/// A file as it is handed over.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InputMeta {
    /// One with a slash was found in a folder or an archive, and so need not be a trace.
    pub name: String,
    /// Its number among all that were handed over for this trace.
    pub input: u32,
    pub side: u8,
    /// Why it could not be had.
    pub failure: Option<String>,
    /// How many archives it is in.
    pub depth: u8,
}
