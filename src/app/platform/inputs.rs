//! What a caller can hand over to be opened, and how it becomes a blob.

use api::protocol::InputMeta;
use js_sys::Array;
use leptos::prelude::window;
use view::inputs::Input;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, Blob, File, RequestInit, Response, Url};

use super::dom;

const NO_NAME: &str = "trace";

pub enum HostInput {
    Bytes(Blob),
    Address(String),
}

impl HostInput {
    pub fn all(sources: &Array) -> Result<Vec<Self>, String> {
        if sources.length() == 0 { Err("No file was given.".into()) } else { sources.iter().map(Self::of).collect() }
    }

    fn of(source: JsValue) -> Result<Self, String> {
        if let Some(address) = source.as_string().or_else(|| source.dyn_ref::<Url>().map(Url::href)) {
            return Ok(Self::Address(address));
        }
        let is_buffer = js_sys::ArrayBuffer::is_view(&source) || source.is_instance_of::<js_sys::ArrayBuffer>();
        let blob = if is_buffer { Blob::new_with_u8_array_sequence(&Array::of1(&source)) } else { source.dyn_into() };
        blob.map(Self::Bytes).map_err(|_| "Expected a File, a Blob, an ArrayBuffer, a typed array or a URL.".into())
    }

    /// If it is one that another page could fetch too.
    fn address(&self) -> Option<String> {
        let Self::Address(address) = self else { return None };
        Some(address.clone()).filter(|url| !url.starts_with("data:") && !url.starts_with("blob:"))
    }

    pub fn name(&self) -> String {
        let name = match self {
            Self::Bytes(blob) => blob.dyn_ref::<File>().map(File::name),
            Self::Address(address) if address.starts_with("data:") => None,
            Self::Address(address) => address
                .split(['?', '#'])
                .next()
                .and_then(|path| path.rsplit('/').next())
                .map(|name| percent_encoding::percent_decode_str(name).decode_utf8_lossy().into()),
        };
        name.filter(|name| !name.is_empty()).unwrap_or_else(|| NO_NAME.into())
    }
}

/// Files that are ready for a worker.
#[derive(Clone, Default)]
pub struct FetchedInputs {
    pub inputs: Vec<Input>,
    pub input_meta: Vec<InputMeta>,
    pub blobs: Vec<Blob>,
}

impl FetchedInputs {
    /// The files are numbered from `first_input`. One that cannot be downloaded is empty, and says why.
    pub async fn of(inputs: Vec<HostInput>, first_input: u32, side: u8, abort: &AbortController) -> Self {
        let options = RequestInit::new();
        options.set_signal(Some(&abort.signal()));
        let start = |input: &HostInput| match input {
            HostInput::Bytes(blob) => Ok(blob.clone()),
            HostInput::Address(address) => Err(JsFuture::from(window().fetch_with_str_and_init(address, &options))),
        };
        let (started, mut fetched) = (Vec::from_iter(inputs.iter().map(start)), Self::default());
        for ((number, input), started) in (first_input..).zip(inputs).zip(started) {
            let outcome = match started {
                Ok(blob) => Ok(blob),
                Err(fetching) => download(fetching).await,
            };
            let (name, failure) = (input.name(), outcome.as_ref().err().cloned());
            let name = if name == NO_NAME && number > 0 { format!("{NO_NAME} {}", number + 1) } else { name };
            let blob = outcome.unwrap_or_else(|_| dom::blob(&Array::new(), ""));
            fetched.inputs.push(Input { name: name.clone(), address: input.address(), size: blob.size() as u64 });
            fetched.input_meta.push(InputMeta { name, input: number, side, failure, depth: 0 });
            fetched.blobs.push(blob);
        }
        fetched
    }

    pub fn size(&self) -> u64 {
        self.inputs.iter().map(|input| input.size).sum()
    }
}

async fn download(fetching: JsFuture) -> Result<Blob, String> {
    let unreachable =
        |_| "It could not be fetched: the network is down, or its server does not allow this page (CORS).";
    let response: Response = fetching.await.map_err(unreachable)?.unchecked_into();
    if !response.ok() {
        return Err(format!("Its server answered with status {}.", response.status()));
    }
    let cut = |_| "The download was interrupted, or the browser has no space for it.";
    Ok(JsFuture::from(response.blob().map_err(cut)?).await.map_err(cut)?.unchecked_into())
}
