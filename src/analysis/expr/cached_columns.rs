//! Reads each arg that expressions name once.

use std::rc::Rc;

use super::arg_column::{ArgColumn, ArgPath};
use crate::{cache::cached, context::Context};

cached!(ArgColumns: (u32, ArgPath) => ArgColumn, |trace| 8 * trace.file_infos.len());

pub async fn arg_columns(context: &Context, file: u32, paths: &[ArgPath]) -> Vec<Rc<ArgColumn>> {
    let (mut columns, kept) = (Vec::new(), context.cache::<ArgColumns>());
    for path in paths {
        columns.push(kept.get(&(file, path.clone()), ArgColumn::new(context.trace.args(file), path)).await);
    }
    columns
}
