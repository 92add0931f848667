//! Gives the subcommands the engine, and Node's files and terminal.

use std::{io, rc::Rc};

use analysis::context::Context;
use api::{
    export::{ExportError, ExportRequest},
    protocol::InputMeta,
    request::AnyRequest,
    trace::FileSettings,
};
use cli::{NamedInput, Stream, System};
use convert::Output;
use js_sys::Array;
use model::Trace;
use spanloom::{Input, LoadOptions, Opened, Outcome, open};
use wasm_bindgen::JsValue;

use super::{
    file::NodeFile,
    host::NodeHost,
    system::{JsSystem, io_error},
};
use crate::modules;

pub struct NodeSystem(pub JsSystem);

impl System for NodeSystem {
    async fn open(&self, named: &[NamedInput<'_>]) -> Result<Opened, String> {
        let (mut metas, mut files) = (Vec::new(), Vec::new());
        for (is_baseline, side) in [(false, FileSettings::CURRENT), (true, FileSettings::BASELINE)] {
            let paths =
                named.iter().filter(|input| input.is_baseline == is_baseline).map(|input| JsValue::from(input.path));
            for entry in self.0.open(paths.collect()).map_err(|error| String::from(error.message()))?.iter() {
                let [name, file, size] = [0, 1, 2].map(|index| Array::from(&entry).get(index));
                let name = name.as_string().unwrap_or_default();
                metas.push(InputMeta { name, input: files.len() as u32, side, ..InputMeta::default() });
                files.push(NodeFile { system: self.0.clone(), file, size: size.as_f64().unwrap_or_default() as u64 });
            }
        }
        let subject = if let [only] = &metas[..] { only.name.clone() } else { "the files".into() };
        let host = NodeHost::new(&self.0, &files);
        let inputs = metas.into_iter().zip(files).map(|(meta, source)| Input { meta, source }).collect();
        open(&host, inputs, LoadOptions::default())
            .await
            .map_err(|reason| format!("Could not open {subject}. {reason}"))
    }

    fn context(&self, trace: Trace) -> Context {
        modules::context(trace)
    }

    async fn respond(&self, context: Rc<Context>, request: AnyRequest) -> Outcome {
        Ok(modules::handle(context, request).await?.await)
    }

    async fn export(
        &self,
        context: &Context,
        request: &ExportRequest,
        output: &mut dyn Output,
    ) -> Result<(), ExportError> {
        modules::export(context, request, output).await
    }

    fn print(&self, stream: Stream, text: &str) -> io::Result<()> {
        self.0.print(if stream == Stream::Output { 1 } else { 2 }, text.as_bytes()).map_err(io_error)
    }

    fn output(&self, path: Option<&str>, is_folder: bool, may_replace: bool) -> io::Result<Box<dyn Output>> {
        self.0.output(path.unwrap_or("-"), is_folder, may_replace).map_err(io_error)?;
        Ok(Box::new(Self(self.0.clone())))
    }

    fn commit_output(&self) -> io::Result<()> {
        self.0.commit().map_err(io_error)
    }
}

impl io::Write for NodeSystem {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map(|()| bytes.len()).map_err(io_error)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Output for NodeSystem {
    fn create(&mut self, path: &str) -> io::Result<()> {
        self.0.create(path).map_err(io_error)
    }
}
