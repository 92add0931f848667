//! SQL over the trace: an editor, and the result of the query that was run last or the list of tables.

mod editor;
mod history;
mod results;
mod tables;

use std::sync::Arc;

use api::{
    sql::{
        MAX_TIME_LIMIT, QueryTrack, ResultOrder, Schema, SchemaRequest, SqlCsvRequest, SqlError, SqlRequest, SqlResult,
        TIME_LIMIT, TrackColumns,
    },
    units::{count, counted, duration},
};
use leptos::{prelude::*, task::spawn_local};
use view::sql::{on_one_line, track_name};

use self::{editor::Editor, history::History, results::results, tables::tables};
use crate::{
    actions::sql::run_sql,
    platform::dom,
    state::{
        derived::{has_first_picture, is_up_to_date},
        resource::{OnNewRequest, QueryResource},
        stores::Stores,
    },
    ui::widgets::{action, button, group, live, muted, placeholder, select, text_button},
};

/// More are only in the CSV.
const MAX_ROWS: u32 = 10_000;

/// With the generation of the trace that it is about.
type Asked = (u32, SqlRequest);
type Outcome = Result<Arc<SqlResult>, SqlError>;

#[derive(Clone, Copy)]
struct SqlPanel {
    stores: Stores,
    editor: Editor,
    history: History,
    schema: Memo<Option<Arc<Schema>>>,
    /// By a click on a heading.
    order: RwSignal<Option<ResultOrder>>,
    /// Only some of the rows have come, so only the worker can sort them.
    is_partial: RwSignal<bool>,
    time_limit: RwSignal<u32>,
    answered: RwSignal<Option<(Asked, Outcome)>>,
    is_running: RwSignal<bool>,
    shows_tables: RwSignal<bool>,
}

impl SqlPanel {
    fn wanted(self) -> Option<Asked> {
        let sql = Some(self.stores.view.sql.get()).filter(|sql| !sql.trim().is_empty())?;
        let order = self.order.get().filter(|_| self.is_partial.get());
        let request = SqlRequest { sql, order, max_rows: Some(MAX_ROWS), time_limit: self.time_limit.get() };
        Some((self.stores.session.generation.get(), request))
    }

    fn is_current(self) -> bool {
        self.wanted().is_none_or(|wanted| self.answered.read().as_ref().is_some_and(|(asked, _)| *asked == wanted))
    }

    /// The latest about this trace and this query. It may be in another order.
    fn outcome(self) -> Option<Outcome> {
        let ((generation, wanted), (asked, outcome)) = (self.wanted()?, self.answered.get()?);
        (asked.0 == generation && asked.1.sql == wanted.sql).then_some(outcome)
    }

    fn run(self, sql: String) {
        self.editor.set_text(sql.clone());
        self.history.add(&sql);
        self.answered.set(None);
        self.start_over();
        self.stores.view.sql.set(sql);
    }

    fn start_over(self) {
        self.order.set(None);
        self.is_partial.set(false);
        self.time_limit.set(TIME_LIMIT);
        self.shows_tables.set(false);
    }

    /// One query at a time is with the worker, since none can be cancelled there.
    fn keep_current(self, shown: Signal<bool>) {
        let Stores { session, view, updater, .. } = self.stores;
        let sql = Memo::new(move |_| view.sql.get());
        Effect::new(move || {
            self.start_over();
            // The text stays when another trace is opened, so that it can be run on that.
            if !sql.read().is_empty() {
                self.editor.set_text(sql.get());
            }
        });
        Effect::new(move || {
            let is_ready =
                session.is_ready() && has_first_picture(session, updater) && is_up_to_date(session, view, updater);
            let Some(asked) =
                self.wanted().filter(|_| shown.get() && is_ready && !self.is_current() && !self.is_running.get())
            else {
                return;
            };
            self.is_running.set(true);
            spawn_local(async move {
                let outcome = run_sql(self.stores, asked.1.time_limit, asked.1.clone()).await.map(Arc::new);
                if let Ok(result) = &outcome
                    && view.sql.try_get_untracked().as_ref() == Some(&asked.1.sql)
                {
                    self.is_partial.set(result.is_truncated);
                }
                self.answered.try_set(Some((asked, outcome)));
                self.is_running.try_set(false);
            });
        });
    }

    fn save_csv(self) {
        let Some((_, request)) = untrack(|| self.wanted()) else { return };
        let (Stores { session, notices, .. }, order) = (self.stores, self.order.get_untracked());
        let name = session.file_name("-query.csv");
        notices.saving.set(Some(name.clone()));
        spawn_local(async move {
            let saved = run_sql(
                self.stores,
                request.time_limit,
                SqlCsvRequest(SqlRequest { order, max_rows: None, ..request }),
            )
            .await;
            notices.error.try_set(
                saved.map(|text| dom::download_text(&name, &text, "text/csv")).err().map(|error| error.message),
            );
            notices.saving.try_set(None);
        });
    }

    fn add_track(self) {
        let (view, sql) = (self.stores.view, self.stores.view.sql.get_untracked());
        if view.query_tracks.read_untracked().len() == QueryTrack::MAX_COUNT {
            return self
                .stores
                .notices
                .error
                .set(Some(format!("A view can have {} SQL tracks. Remove one first.", QueryTrack::MAX_COUNT)));
        }
        view.drawer_maximized.set(false);
        view.query_tracks.update(|tracks| tracks.push(QueryTrack { name: track_name(&sql, tracks), sql }));
    }

    /// A list that runs the query which is chosen. Each is a title and its text.
    fn menu(
        self,
        title: &'static str,
        queries: Signal<Vec<(String, String)>>,
        choose: impl Fn(String) + Send + Sync + 'static,
    ) -> AnyView {
        let chosen = RwSignal::new(String::new());
        let options = Signal::derive(move || {
            let numbered =
                queries.get().into_iter().zip(0..).map(|((title, _), number): (_, u32)| (number.to_string(), title));
            [(String::new(), title.into())].into_iter().chain(numbered).collect()
        });
        let on_choice = move |number: String| {
            let query = number.parse().ok().and_then(|number: usize| queries.read_untracked().get(number).cloned());
            query.into_iter().for_each(|(_, sql)| choose(sql));
            // It goes back to its title.
            chosen.set(number);
            request_animation_frame(move || _ = chosen.try_set(String::new()));
        };
        select(title.into(), options, chosen.into(), Callback::new(on_choice))
    }

    fn bar(self) -> AnyView {
        let (view, outcome) = (self.stores.view, Memo::new(move |_| self.outcome().and_then(Result::ok)));
        let examples = Signal::derive(move || {
            let examples = self.schema.get().map(|schema| schema.examples.clone()).unwrap_or_default();
            examples
                .into_iter()
                .map(|example| (example.title.clone(), format!("-- {}\n{}", example.title, example.sql)))
                .collect()
        });
        let earlier = Signal::derive(move || {
            let of_tracks =
                view.query_tracks.get().into_iter().map(|track| (format!("Track: {}", track.name), track.sql));
            let run = self.history.queries().into_iter().map(|sql| (on_one_line(&sql), sql));
            let clear = (!self.history.queries().is_empty()).then(|| ("Clear the history".into(), String::new()));
            of_tracks.chain(run).chain(clear).collect()
        });
        let status = Signal::derive(move || match outcome.get() {
            _ if !self.is_current() => "Running…".into(),
            Some(result) if result.is_truncated => format!("The first {} rows", count(MAX_ROWS.into())),
            Some(result) => format!(
                "{} in {}",
                counted(result.rows().len() as u64, "row"),
                duration(f64::from(result.milliseconds.max(1)) * 1e6)
            ),
            None => String::new(),
        });
        let actions = live(move || {
            let Some(result) = outcome.get().filter(|result| !result.values.is_empty()) else { return Vec::new() };
            let is_new = view.query_tracks.read().iter().all(|track| track.sql != *view.sql.read());
            let track =
                result.track_columns().filter(|_| is_new && self.stores.session.has_timeline()).map(|columns| {
                    let text =
                        if let TrackColumns::Slices { .. } = columns { "Show as a track" } else { "Show as a counter" };
                    text_button(text, "Pin these rows above the timeline", action(move || self.add_track()))
                });
            track
                .into_iter()
                .chain([text_button("CSV", "Save all the rows as CSV", action(move || self.save_csv()))])
                .collect()
        });
        let has_tables = Signal::derive(move || self.shows_tables.get() || self.wanted().is_none());
        let parts = vec![
            text_button("Run", "Run the query (Ctrl+Enter)", action(move || self.run(self.editor.text()))),
            self.menu("Examples", examples, move |sql| self.run(sql)),
            self.menu("History", earlier, move |sql| if sql.is_empty() { self.history.clear() } else { self.run(sql) }),
            button(
                "Schema".to_owned().into(),
                "List the tables and their columns",
                Some(has_tables),
                action(move || self.shows_tables.update(|shows| *shows ^= true)),
            ),
            group("panel-actions", vec![view! { <span role="status">{muted(status)}</span> }.into_any(), actions]),
        ];
        group("panel-bar analysis-bar sql-bar", parts)
    }

    fn failure(self, error: SqlError) -> AnyView {
        let may_run_longer = error.is_timeout && self.time_limit.get_untracked() < MAX_TIME_LIMIT;
        let longer = may_run_longer.then(|| {
            text_button(
                "Run for up to 10 minutes",
                "The timeline does not respond meanwhile",
                action(move || self.time_limit.set(MAX_TIME_LIMIT)),
            )
        });
        let message = error.located(&self.stores.view.sql.get_untracked());
        view! { <div class="sql-error"><p role="alert">{message}</p>{longer}</div> }.into_any()
    }
}

pub fn sql_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let Stores { session, updater, .. } = stores;
    let schema = QueryResource::new(session, OnNewRequest::Overtakes, move || {
        (shown.get() && session.is_ready() && has_first_picture(session, updater)).then_some(SchemaRequest)
    });
    let (order, is_partial, answered, is_running, shows_tables) = Default::default();
    let panel = SqlPanel {
        stores,
        editor: Editor::new(),
        history: History::new(stores.appearance),
        schema: Memo::new(move |_| schema.latest()),
        time_limit: RwSignal::new(TIME_LIMIT),
        order,
        is_partial,
        answered,
        is_running,
        shows_tables,
    };
    panel.keep_current(shown);
    // The editor starts with an example, and so does each trace until the user has written or run something.
    Effect::new(move |offered: Option<Option<String>>| {
        let (offered, text) = (offered.flatten(), panel.editor.text());
        let Some(example) = panel.schema.get().and_then(|schema| schema.examples.first().cloned()) else {
            return offered;
        };
        if text.is_empty() || Some(&text) == offered.as_ref() && stores.view.sql.read_untracked().is_empty() {
            panel.editor.set_text(example.sql.clone());
        }
        Some(example.sql)
    });

    let outcome = Memo::new(move |_| panel.outcome());
    let has_tables = Memo::new(move |_| shows_tables.get() || panel.wanted().is_none());
    let fault = Signal::derive(move || Some((stores.view.sql.get(), outcome.get()?.err()?.place?)));
    let output = live(move || {
        vec![match (has_tables.get(), outcome.get()) {
            (true, _) => panel.schema.get().map_or_else(|| placeholder(schema.unavailable_reason()), |schema| tables(&schema, panel.editor)),
            (_, Some(Ok(result))) if result.columns.is_empty() => placeholder("The last statement gives no result. Tables and views last for one run, so end the query with a SELECT.".into()),
            (_, Some(Ok(result))) => results(stores, result, order),
            (_, Some(Err(error))) => panel.failure(error),
            (_, None) => placeholder("Running…".into()),
        }]
    });
    let editor = panel.editor.view(stores.elements, panel.schema, fault, Callback::new(move |sql| panel.run(sql)));
    let body = view! {
        <div class="panel-body sql">
            {editor}
            <div class="sql-output" aria-busy=move || (!panel.is_current()).to_string()>{output}</div>
        </div>
    };
    vec![panel.bar(), body.into_any()].into_any()
}
