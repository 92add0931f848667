//! The stores of one viewer, together.

use web_sys::HtmlElement;

use super::{
    appearance::Appearance, elements::Elements, history::ViewHistory, loader::Loader, moves::Moves, notices::Notices,
    popups::Popups, requested::Requested, session::Session, timeline::TimelineState, tour::Tour, updater::TraceUpdater,
    view::ViewSignals,
};
use crate::platform::runtime::Runtime;

/// All the stores of one viewer. Code that needs only a few of them takes those instead.
#[derive(Clone, Copy)]
pub struct Stores {
    pub session: Session,
    pub view: ViewSignals,
    pub timeline: TimelineState,
    pub moves: Moves,
    pub history: ViewHistory,
    pub requested: Requested,
    pub tour: Tour,
    pub loader: Loader,
    pub updater: TraceUpdater,
    pub elements: Elements,
    pub appearance: Appearance,
    pub notices: Notices,
    pub popups: Popups,
}

impl Stores {
    pub fn new(host: HtmlElement, runtime: Runtime) -> Self {
        let (elements, view) = (Elements::new(host), ViewSignals::default());
        let notices = Notices::new(elements);
        Self {
            session: Session::new(),
            view,
            timeline: TimelineState::default(),
            moves: Moves::default(),
            history: ViewHistory::default(),
            requested: Requested::default(),
            tour: Tour::default(),
            loader: Loader::new(runtime),
            updater: TraceUpdater::default(),
            elements,
            appearance: Appearance::new(view.coloring),
            notices,
            popups: Popups::new(elements, notices),
        }
    }
}
