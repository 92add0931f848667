//! Answers a request for rows, from whichever module makes its kind.

use std::rc::Rc;

use super::{
    analyzer::Analyzer,
    callers::{Side, neighbours},
    durations, episodes,
    events::Events,
    export::csv,
    keys::OfFrames,
    listing::{Column, ListPart, ListRequest, Listing},
    refusal::Refusal,
    table::table,
    tree::tree,
    whole_stacks,
};

impl Analyzer {
    pub async fn list(&self, request: &ListRequest) -> Result<ListPart, Refusal> {
        let ListRequest { inquiry, listing, columns, order, .. } = request;
        if let Listing::Events(search) = listing {
            let inquiry = inquiry.with_names_holding(search).of_all_files();
            let make = Events::new(self, &inquiry, *order);
            let events = self.shelf.last(1).get(&(inquiry.clone(), *order), make).await?;
            return Ok(events.part(&self.trace, request));
        }
        if let Listing::Episodes(search) = listing {
            return Ok(episodes::list(&self.trace, search, request));
        }
        let needs_spreads = columns.iter().chain([&order.column]).any(|column| Column::OF_DURATIONS.contains(column));
        let make = async {
            let profile = self.profile(inquiry).await?;
            let spreads = if needs_spreads {
                self.shelf.last(1).get(inquiry, durations::spreads(self, inquiry)).await?
            } else {
                Rc::default()
            };
            Ok::<_, Refusal>(match listing {
                Listing::Tree(unfolding) => tree(&profile, unfolding, *order).await,
                Listing::Callers(chain) => neighbours(&profile, chain, Side::Callers, *order),
                Listing::Callees(chain) => neighbours(&profile, chain, Side::Callees, *order),
                Listing::Chains(pick) => whole_stacks::ending_in(&profile, profile.keys.picked(pick), *order),
                Listing::Table(search) if profile.keys.of_frames == Some(OfFrames::Place) => {
                    whole_stacks::table(&profile, search, *order)
                }
                Listing::Table(search) => {
                    let has_remainder = !inquiry.lens.is_breakdown && search.is_empty();
                    let mut sheet = table(&profile, spreads, search, *order, has_remainder);
                    if !search.is_empty() {
                        sheet.total_only_listed();
                    }
                    sheet
                }
                Listing::Events(_) | Listing::Episodes(_) | Listing::Code(..) => {
                    unreachable!("these are listed elsewhere")
                }
            })
        };
        let key = (inquiry.clone(), listing.clone(), *order, needs_spreads);
        Ok(self.shelf.last(2).get(&key, make).await?.part(request))
    }

    pub async fn csv(&self, request: &ListRequest) -> Result<String, Refusal> {
        csv(request, async |part| self.list(part).await).await
    }
}
