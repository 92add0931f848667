//! Answers a request for rows, from whichever module makes its kind.

use std::rc::Rc;

use super::{
    analyzer::Analyzer,
    callers::{Side, neighbours},
    durations, episodes,
    events::Events,
    export::csv,
    keys::OfFrames,
    listing::{Column, TableKind, TablePage, TableRequest},
    refusal::QueryError,
    table::table,
    tree::tree,
    whole_stacks,
};

impl Analyzer {
    pub async fn list(&self, request: &TableRequest) -> Result<TablePage, QueryError> {
        let TableRequest { query, kind: table_kind, columns, order, .. } = request;
        if let TableKind::Events(search) = table_kind {
            let query = query.with_names_holding(search).of_all_files();
            let make = Events::new(self, &query, *order);
            let events = self.shelf.last(1).get(&(query.clone(), *order), make).await?;
            return Ok(events.part(&self.trace, request));
        }
        if let TableKind::Jobs(search) = table_kind {
            return Ok(episodes::list(&self.trace, search, request));
        }
        let needs_spreads = columns.iter().chain([&order.column]).any(|column| Column::OF_DURATIONS.contains(column));
        let make = async {
            let call_tree = self.call_tree(query).await?;
            let stats = if needs_spreads {
                self.shelf.last(1).get(query, durations::stats(self, query)).await?
            } else {
                Rc::default()
            };
            Ok::<_, QueryError>(match table_kind {
                TableKind::Tree(expansion) => tree(&call_tree, expansion, *order).await,
                TableKind::Callers(chain) => neighbours(&call_tree, chain, Side::Callers, *order),
                TableKind::Callees(chain) => neighbours(&call_tree, chain, Side::Callees, *order),
                TableKind::Chains(selected_row) => {
                    whole_stacks::ending_in(&call_tree, call_tree.keys.picked(selected_row), *order)
                }
                TableKind::Table(search) if call_tree.keys.of_frames == Some(OfFrames::Place) => {
                    whole_stacks::table(&call_tree, search, *order)
                }
                TableKind::Table(search) => {
                    let has_remainder = !query.scope.is_preset && search.is_empty();
                    let mut sorted_rows = table(&call_tree, stats, search, *order, has_remainder);
                    if !search.is_empty() {
                        sorted_rows.total_only_listed();
                    }
                    sorted_rows
                }
                TableKind::Events(_) | TableKind::Jobs(_) | TableKind::Code(..) => {
                    unreachable!("these are listed elsewhere")
                }
            })
        };
        let key = (query.clone(), table_kind.clone(), *order, needs_spreads);
        Ok(self.shelf.last(2).get(&key, make).await?.part(request))
    }

    pub async fn csv(&self, request: &TableRequest) -> Result<String, QueryError> {
        csv(request, async |part| self.list(part).await).await
    }
}
