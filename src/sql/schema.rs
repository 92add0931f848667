//! Describes the tables and the functions, for the list beside the editor and for completion.

use analysis::context::Context;
use api::sql::{Schema, SqlRequest, TIME_LIMIT, TableInfo};

use crate::{
    examples::examples,
    functions::functions,
    run::{run, with_source},
    source::Source,
    tables::{Definition, TABLES},
};

fn is_empty(source: Source, name: &str) -> bool {
    match name {
        "ancestor_slice" | "descendant_slice" => is_empty(source, "slice"),
        "stack_frames" => is_empty(source, "stack"),
        // Finding its first row would sort all of them.
        "args" => {
            ["slice", "sample"].iter().all(|table| is_empty(source, &format!("{table} WHERE arg_set_id NOTNULL")))
        }
        _ => run(source, &SqlRequest::new(&format!("SELECT 1 FROM {name} LIMIT 1")))
            .is_ok_and(|result| result.values.is_empty()),
    }
}

fn describe(source: Source, definition: &Definition) -> TableInfo {
    TableInfo {
        name: definition.name.into(),
        parameter: definition.parameter.map(String::from),
        description: definition.description.into(),
        columns: (definition.make)(source).headings().into_iter().map(|heading| heading.name.into()).collect(),
        is_empty: is_empty(source, definition.name),
    }
}

pub async fn schema(context: &Context) -> Schema {
    with_source(context, TIME_LIMIT, |source| {
        let tables: Vec<_> = TABLES.iter().map(|definition| describe(source, definition)).collect();
        let functions = functions(source)
            .into_iter()
            .map(|function| format!("{}({})", function.name, function.parameters.join(", ")));
        Schema { examples: examples(source, &tables), tables, functions: functions.collect() }
    })
    .await
}
