//! What a rule proposes, and how proposals that describe the same time become one finding.

use api::findings::{Evidence, Finding, Rule};

use super::{moments::MomentSet, tally::largest_first, words::shortened};

/// A smaller part of the run is not worth a finding.
pub const MIN_SHARE: f64 = 0.02;
/// For the rules that a healthy program comes close to.
pub const MIN_CLEAR_SHARE: f64 = 0.05;
/// In nanoseconds.
const MIN_COST: f64 = 5e6;

pub enum Skipped {
    /// The problem cannot occur in this kind of trace.
    NotApplicable,
    /// What to record so that it can be checked.
    Needs(&'static str),
}

pub type Outcome = Result<Vec<Draft>, Skipped>;

/// What a fix could gain.
#[derive(Clone, Copy, Default)]
pub struct Stake {
    /// In elapsed nanoseconds, unless the metric is not a time.
    pub cost: Option<f64>,
    pub share: f64,
}

impl Stake {
    pub fn is_at_least(self, share: f64) -> bool {
        self.share >= share && self.cost.is_none_or(|cost| cost >= MIN_COST)
    }
}

pub struct Draft {
    pub title: String,
    pub text: String,
    pub stake: Stake,
    /// The functions that it blames. It is about the first.
    pub names: Vec<String>,
    pub when: MomentSet,
    pub evidence: Evidence,
}

impl Draft {
    /// For a finding with no time at stake.
    pub fn new(title: String, text: String, evidence: Evidence) -> Self {
        Self { title, text, stake: Stake::default(), names: Vec::new(), when: MomentSet::default(), evidence }
    }

    fn explains(&self, other: &Self) -> bool {
        // Without moments, only the stakes can tell.
        let is_same_time = match other.when.moments().next() {
            Some(_) => other.when.is_mostly_within(&self.when),
            None => other.stake.share <= 1.5 * self.stake.share,
        };
        is_same_time && other.names.first().is_some_and(|name| self.names.contains(name))
    }
}

/// Of two drafts about the same function at the same time, the earlier is kept, so specific rules must come first.
pub fn merge_and_rank(drafts: Vec<(Rule, Draft)>) -> Vec<Finding> {
    let mut kept = Vec::<(Rule, Draft, Vec<String>)>::new();
    for (rule, draft) in drafts {
        match kept.iter_mut().find(|(_, earlier, _)| earlier.explains(&draft)) {
            Some((.., merged)) => merged.push(draft.title),
            None => kept.push((rule, draft, Vec::new())),
        }
    }
    let finding = |(rule, Draft { title, text, stake, evidence, .. }, merged): (_, Draft, _)| Finding {
        rule,
        title,
        text: shortened(&text, Finding::MAX_TEXT_LEN),
        cost: stake.cost.map(|cost| cost.round() as i64),
        share: stake.share.min(1.0),
        merged,
        evidence,
    };
    // Doubts about the recording qualify all that follows.
    let rank = |finding: &Finding| if finding.rule == Rule::UnreliableRecording { 2.0 } else { finding.share };
    largest_first(kept.into_iter().map(finding).collect(), rank)
}
