//! What a caller can hand over to be opened, and how it becomes a blob.

use js_sys::Array;
use leptos::prelude::window;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, Blob, File, RequestInit, Response, Url};

pub enum Input {
    Bytes(Blob),
    Address(String),
}

impl Input {
    pub fn of(sources: &Array) -> Result<Self, String> {
        let source = match sources.length() {
            1 => sources.get(0),
            0 => return Err("No file was given.".into()),
            count => return Err(format!("Spanloom opens one file at a time, and was given {count}.")),
        };
        if let Some(address) = source.as_string().or_else(|| source.dyn_ref::<Url>().map(Url::href)) {
            return Ok(Self::Address(address));
        }
        let is_buffer = js_sys::ArrayBuffer::is_view(&source) || source.is_instance_of::<js_sys::ArrayBuffer>();
        let blob = if is_buffer { Blob::new_with_u8_array_sequence(sources) } else { source.dyn_into() };
        blob.map(Self::Bytes).map_err(|_| "Expected a File, a Blob, an ArrayBuffer, a typed array or a URL.".into())
    }

    /// If it is one that another page could fetch too.
    pub fn address(&self) -> Option<String> {
        let Self::Address(address) = self else { return None };
        Some(address.clone()).filter(|it| !it.starts_with("data:") && !it.starts_with("blob:"))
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
        name.filter(|name| !name.is_empty()).unwrap_or_else(|| "trace".into())
    }
}

pub async fn download(address: &str, abort: &AbortController) -> Result<Blob, String> {
    let unreachable =
        |_| "It could not be fetched: the network is down, or its server does not allow this page (CORS).";
    let options = RequestInit::new();
    options.set_signal(Some(&abort.signal()));
    let response = JsFuture::from(window().fetch_with_str_and_init(address, &options)).await.map_err(unreachable)?;
    let response: Response = response.unchecked_into();
    if !response.ok() {
        return Err(format!("Its server answered with status {}.", response.status()));
    }
    let cut = |_| "The download broke off, or the browser has no room for it.";
    Ok(JsFuture::from(response.blob().map_err(cut)?).await.map_err(cut)?.unchecked_into())
}
