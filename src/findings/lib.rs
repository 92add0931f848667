//! The diagnosis of a trace. Each rule reads a [`Run`] and proposes findings, which are then merged and ranked.

mod devices;
mod draft;
mod evidence;
mod functions;
mod moments;
mod rules;
mod run;
mod siblings;
mod tally;
mod wait_sites;
mod words;

use analysis::{
    batches::Boxed,
    context::{Context, Load},
};
use api::findings::{Check, Findings, FindingsRequest};

use self::{draft::Skipped, functions::top_functions, run::Run};

pub use self::rules::{LazyRules, lazy_rules};

#[inline(never)]
pub fn findings<'a>(
    context: &'a Context,
    request: &'a FindingsRequest,
    lazy_rules: Load<LazyRules>,
) -> Boxed<'a, Findings> {
    Box::pin(diagnose(context, request, lazy_rules))
}

async fn diagnose(context: &Context, request: &FindingsRequest, lazy_rules: Load<LazyRules>) -> Findings {
    let run = Run::new(context, request).await;
    let (mut drafts, mut checks) = (Vec::new(), Vec::new());
    for (rule, check) in &rules::for_run(&run, lazy_rules).await {
        match check(&run).await {
            Ok(found) => {
                drafts.extend(found.into_iter().map(|draft| (*rule, draft)));
                checks.push(Check { rule: *rule, needs: None });
            }
            Err(Skipped::Needs(advice)) => checks.push(Check { rule: *rule, needs: Some(advice.into()) }),
            Err(Skipped::NotApplicable) => {}
        }
    }
    let idle = Some(run.idle_time()).filter(|&idle| idle > run.elapsed / 2);
    let (list, top) = (draft::merge_and_rank(drafts), top_functions(&run).await);
    Findings { list, checks, top, share_of: run.whole_name().into(), idle }
}
