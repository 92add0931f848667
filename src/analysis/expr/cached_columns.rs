//! Reads each arg that expressions name once.

use std::rc::Rc;

use api::query::QueryError;
use model::normalize_path;

use super::arg_column::{ArgColumn, ArgPath, Refine, Refinement};
use crate::{cache::cached, context::Context};

cached!(ArgColumns: (u32, ArgPath) => ArgColumn, |trace| 8 * trace.file_infos.len());

pub async fn arg_columns(context: &Context, file: u32, paths: &[ArgPath]) -> Result<Vec<Rc<ArgColumn>>, QueryError> {
    let (mut columns, kept) = (Vec::new(), context.cache::<ArgColumns>());
    for path in paths {
        let refine = match path.refinement {
            Some(Refinement::Path) => Some(normalize_path as Refine),
            Some(Refinement::Demangled) => Some((context.demangler)().await.map_err(|_| QueryError::ModuleLoad)?),
            None => None,
        };
        columns
            .push(kept.get(&(file, path.clone()), ArgColumn::new(context.trace.args(file), &path.keys, refine)).await);
    }
    Ok(columns)
}
