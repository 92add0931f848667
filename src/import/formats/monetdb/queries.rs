//! Which query each event belongs to. A query has one execution of its plan, and one for each function that it calls.

use api::{jobs::Job, trace::Interval};
use foldhash::HashMap;
use json::quoted;
use model::{Activity, Builder, Category, ThreadId};

use super::{
    event::{Event, Kind},
    families,
    statement::{DEFINES_QUERY, Shape, abridged},
};

const MAX_NAME_LEN: usize = 300;

struct Query {
    /// Its interval takes in all its events so far.
    job: Job,
    plan: String,
    offset: u64,
    first_execution: u32,
    has_ended: bool,
}

struct Execution {
    query: usize,
    /// Of its last event.
    end: i64,
}

#[derive(Default)]
pub struct Queries {
    queries: Vec<Query>,
    executions: Vec<Execution>,
    /// By server and tag.
    tagged: HashMap<(u64, i64), u32>,
    /// By client, the execution that began its last query.
    latest: HashMap<Option<u64>, u32>,
}

impl Queries {
    fn begin(&mut self, event: &Event, within: Option<usize>, time: i64) -> u32 {
        let execution = self.executions.len() as u32;
        self.executions.push(Execution { query: within.unwrap_or(self.queries.len()), end: time });
        self.tagged.extend(event.tag.map(|tag| ((event.server, tag), execution)));
        if within.is_none() {
            let job = Job { text: String::new(), interval: Interval::at(time), steps: 0, preparing: 0 };
            let (plan, offset) = (String::new(), event.offset);
            self.queries.push(Query { job, plan, offset, first_execution: execution, has_ended: false });
            self.latest.insert(event.client, execution);
        }
        execution
    }

    fn query(&self, execution: u32) -> &Query {
        &self.queries[self.executions[execution as usize].query]
    }

    /// From 1.
    pub fn number(&self, execution: u32) -> i64 {
        self.executions[execution as usize].query as i64 + 1
    }

    /// The execution that began the last query before `time`, unless that was over by then.
    pub fn under_way(&self, time: i64) -> Option<u32> {
        let last = self.queries[..self.queries.partition_point(|query| query.job.interval.start <= time)].last()?;
        (!last.has_ended || time <= last.job.interval.end).then_some(last.first_execution)
    }

    pub fn is_of_a_whole_query(&self, execution: u32) -> bool {
        self.query(execution).first_execution == execution
    }

    pub fn last_time(&self, execution: u32) -> i64 {
        self.executions[execution as usize].end
    }

    pub fn has_ended(&self, execution: u32) -> bool {
        self.query(execution).has_ended
    }

    /// `caller` is the execution of the call that its thread has just started, and `inner` that of a function which
    /// its thread is in. A file without tags has only those to go by.
    fn find(&mut self, event: &Event, time: i64, caller: Option<u32>, inner: Option<u32>) -> Option<u32> {
        let statement = &event.statement;
        if event.kind == Kind::Start && statement.shape == Shape::Function {
            return Some(self.begin(event, caller.map(|caller| self.executions[caller as usize].query), time));
        }
        let is_first = event.word == "text_to_sql";
        let is_named_anew =
            |query: &Query| statement.operator == DEFINES_QUERY && query.job.steps > 0 && !query.job.text.is_empty();
        let latest = self
            .latest
            .get(&event.client)
            .copied()
            .filter(|&execution| !is_first && !is_named_anew(self.query(execution)));
        let known = match event.tag {
            Some(0) => return None,
            _ if event.kind == Kind::Phase && !families::is_compiling(&event.word) => return None,
            Some(tag) => self.tagged.get(&(event.server, tag)).copied().filter(|_| !is_first),
            None => {
                inner.or(latest.filter(|&execution| !self.has_ended(execution) || statement.shape == Shape::Function))
            }
        };
        // A client runs one query at a time, so another tag during it is a function's.
        let within = latest.filter(|&execution| event.client.is_some() && !self.has_ended(execution));
        known.or_else(|| {
            Some(self.begin(event, within.map(|execution| self.executions[execution as usize].query), time))
        })
    }

    /// Gives the execution that an event of an instruction or a phase belongs to, if any.
    pub fn take(&mut self, event: &Event, interval: Interval, caller: Option<u32>, inner: Option<u32>) -> Option<u32> {
        let number = self.find(event, interval.start, caller, inner)?;
        let (execution, statement) = (&mut self.executions[number as usize], &event.statement);
        execution.end = execution.end.max(interval.end);
        let query = &mut self.queries[execution.query];
        let job = &mut query.job;
        job.interval = job.interval.joined(interval);
        if job.text.is_empty() {
            job.text.clone_from(&statement.sql);
        }
        match (event.kind, statement.shape) {
            (Kind::Phase, _) => job.preparing = job.preparing.saturating_add(interval.duration()),
            (Kind::Done | Kind::Whole, Shape::Call) => job.steps += 1,
            (kind, Shape::Function | Shape::End) if query.first_execution == number => {
                query.has_ended |= kind != Kind::Start;
                if statement.shape == Shape::Function {
                    query.plan.clone_from(&statement.operator);
                }
            }
            _ => {}
        }
        Some(number)
    }

    /// An instruction may have been moved a little, to make room.
    pub fn cover(&mut self, execution: u32, interval: Interval) {
        let job = &mut self.queries[self.executions[execution as usize].query].job;
        job.interval = job.interval.joined(interval);
    }

    pub fn peak_bytes(&self) -> u64 {
        2000 * self.queries.len() as u64 + 100 * self.executions.len() as u64
    }

    /// Draws each on `track`.
    pub fn finish(self, track: ThreadId, builder: &mut Builder) {
        for (number, Query { mut job, plan, offset, .. }) in (1..).zip(self.queries) {
            let json = format!(r#"{{"sql":{},"plan":{},"query":{number}}}"#, quoted(&job.text), quoted(&plan));
            if job.text.is_empty() {
                job.text = if plan.is_empty() { format!("query {number}") } else { format!("function {plan}") };
            }
            let words: Vec<_> = job.text.split_whitespace().take(MAX_NAME_LEN).collect();
            let name = abridged(&words.join(" "), MAX_NAME_LEN);
            let frame = families::frame(&name, Category::QUERY, Activity::Enclosing, builder);
            let args = Some(builder.args.add(json.as_bytes()));
            let event = model::Event { time: job.interval.start, frame, args, offset };
            builder.backdrop(track, event, job.interval.end);
            builder.metadata.jobs.push(job);
        }
    }
}
