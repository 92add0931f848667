//! A trace, and the results that the next question about it is likely to need again.

use std::rc::Rc;

use super::{
    callers::{Side, neighbours},
    durations::{self, Histogram, Spread},
    episodes,
    events::Events,
    export::csv,
    flame::{self, Flame, FlameRequest},
    gather::gather,
    kept::{Kept, Shelf},
    keys::{Keys, OfFrames, Pick},
    language::{self, ArgColumn, ArgPath, Completions, Expression, Fault, Role, Vocabulary},
    lens::{Inquiry, Lens},
    listing::{Column, ListPart, ListRequest, Listing, Order, Refusal},
    lit::lit_by,
    outline,
    profile::Profile,
    search::{Matches, Query},
    sheet::Sheet,
    table::table,
    tree::tree,
    whole_stacks,
};
use crate::model::{Metric, Trace};

pub struct Analyzer {
    pub trace: Trace,
    pub(super) metrics: Vec<Metric>,
    pub(super) default_measures: Vec<String>,
    /// Scenes go on using one search or lens while the next is being worked out.
    searches: Kept<Query, Matches>,
    lenses: Kept<Lens, Matches>,
    arg_columns: Kept<(u32, ArgPath), ArgColumn>,
    arg_keys: Kept<(), Vec<String>>,
    frame_keys: Kept<(OfFrames, bool), Keys>,
    profiles: Kept<Inquiry, Profile>,
    spreads: Kept<Inquiry, Vec<Option<Spread>>>,
    /// With whether the sheet has spreads.
    sheets: Kept<(Inquiry, Listing, Order, bool), Sheet>,
    events: Kept<(Inquiry, Order), Events>,
    pub(super) shelf: Shelf,
}

impl Analyzer {
    pub fn new(trace: Trace) -> Self {
        let (metrics, preferred) = outline::metrics(&trace);
        Self {
            arg_columns: Kept::new(8 * trace.sources().count()),
            trace,
            metrics,
            default_measures: vec![preferred],
            searches: Kept::new(3),
            lenses: Kept::new(2),
            arg_keys: Kept::new(1),
            frame_keys: Kept::new(2),
            profiles: Kept::new(2),
            spreads: Kept::new(1),
            sheets: Kept::new(2),
            events: Kept::new(1),
            shelf: Shelf::default(),
        }
    }

    pub(super) fn vocabulary<'a>(&'a self, definitions: &'a [String]) -> Vocabulary<'a> {
        Vocabulary { definitions, metrics: &self.metrics }
    }

    pub(super) async fn arg_columns(&self, source: u32, paths: &[ArgPath]) -> Vec<Rc<ArgColumn>> {
        let mut columns = Vec::new();
        for path in paths {
            columns.push(
                self.arg_columns.surely(&(source, path.clone()), ArgColumn::new(self.trace.args(source), path)).await,
            );
        }
        columns
    }

    pub(super) async fn frame_keys(&self, by: OfFrames, tested: String, is_loose: bool) -> Rc<Keys> {
        self.frame_keys.surely(&(by, is_loose), Keys::of_all_frames(by, tested, is_loose, &self.trace)).await
    }

    pub(super) async fn profile(&self, inquiry: &Inquiry) -> Result<Rc<Profile>, Refusal> {
        self.profiles.get(inquiry, gather(self, inquiry, None)).await
    }

    pub async fn matches(&self, query: &Query) -> Rc<Matches> {
        self.searches.surely(query, Matches::new(&self.trace, query)).await
    }

    /// A lens with a bad filter dims nothing.
    pub async fn kept_by(&self, lens: &Lens) -> Option<Rc<Matches>> {
        self.lenses.get(lens, lit_by(self, lens)).await.ok()
    }

    pub async fn list(&self, request: &ListRequest) -> Result<ListPart, Refusal> {
        let ListRequest { inquiry, listing, columns, order, .. } = request;
        if let Listing::Events(search) = listing {
            let inquiry = inquiry.with_names_holding(search).of_all_files();
            let events = self.events.get(&(inquiry.clone(), *order), Events::new(self, &inquiry, *order)).await?;
            return Ok(events.part(&self.trace, request));
        }
        if let Listing::Episodes(search) = listing {
            return Ok(episodes::list(&self.trace, search, request));
        }
        let needs_spreads = columns.iter().chain([&order.column]).any(|column| Column::OF_DURATIONS.contains(column));
        let make = async {
            let profile = self.profile(inquiry).await?;
            let spreads = if needs_spreads {
                self.spreads.get(inquiry, durations::spreads(self, inquiry)).await?
            } else {
                Rc::default()
            };
            Ok(match listing {
                Listing::Tree(unfolding) => tree(&profile, unfolding, *order).await,
                Listing::Callers(chain) => neighbours(&profile, chain, Side::Callers, *order),
                Listing::Callees(chain) => neighbours(&profile, chain, Side::Callees, *order),
                Listing::Chains(pick) => whole_stacks::ending_in(&profile, profile.keys.picked(pick), *order),
                Listing::Table(search) if profile.keys.of_frames == Some(OfFrames::Place) => {
                    whole_stacks::table(&profile, search, *order)
                }
                Listing::Table(search) => table(&profile, spreads, search, *order, !inquiry.lens.is_breakdown),
                Listing::Events(_) | Listing::Episodes(_) | Listing::Code(..) => {
                    unreachable!("these are listed elsewhere")
                }
            })
        };
        Ok(self.sheets.get(&(inquiry.clone(), listing.clone(), *order, needs_spreads), make).await?.part(request))
    }

    pub async fn csv(&self, request: &ListRequest) -> Result<String, Refusal> {
        csv(request, async |part| self.list(part).await).await
    }

    pub async fn flame(&self, request: &FlameRequest) -> Result<Flame, Refusal> {
        Ok(flame::flame(&*self.profile(&request.inquiry).await?, request).await)
    }

    /// None if what is picked has no slices.
    pub async fn histogram(&self, inquiry: &Inquiry, pick: &Pick) -> Result<Option<Histogram>, Refusal> {
        let profile = self.profile(inquiry).await?;
        let Some(key) = profile.keys.picked(pick) else { return Ok(None) };
        durations::histogram(self, inquiry, key, profile.keys.heading(key)).await
    }

    /// What is wrong with an expression, and what could follow its first `caret` bytes.
    pub async fn check(
        &self,
        text: &str,
        caret: usize,
        role: Role,
        definitions: &[String],
    ) -> (Option<Fault>, Completions) {
        let keys = self.arg_keys.surely(&(), language::arg_keys(&self.trace)).await;
        // A definition replaces any other of its name, and so cannot use it.
        let definitions =
            if role == Role::Grouping { language::unreplaced(definitions, text) } else { definitions.into() };
        let vocabulary = self.vocabulary(&definitions);
        let fault = if text.trim().is_empty() { None } else { Expression::parse(text, role, vocabulary).err() };
        (fault, language::complete(&text[..text.floor_char_boundary(caret)], role, &self.trace, vocabulary, &keys))
    }
}
