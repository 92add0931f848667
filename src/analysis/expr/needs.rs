//! What a filter reads of an event, which decides whether events can be judged in groups.

use super::{fields::Field, operators::Operator, parse::Expression, syntax::Node};

/// Of a filter that reads only an event's stack, its track, and how its duration compares with constants.
#[derive(Default)]
pub struct FilterNeeds {
    /// The durations at which its verdict may change, in order.
    pub bounds: Vec<i64>,
    /// It refuses whatever is shorter.
    pub min_duration: i64,
    pub reads_track: bool,
}

impl FilterNeeds {
    /// None if it reads more.
    pub fn of(filter: &Expression) -> Option<Self> {
        let mut needs = Self { min_duration: min_duration(&filter.root), ..Self::default() };
        needs.add(&filter.root).map(|()| needs)
    }

    fn add(&mut self, node: &Node) -> Option<()> {
        let operands: &[Node] = match node {
            Node::Field(Field::Start | Field::End | Field::Duration) | Node::Arg(_) | Node::Metric(_) => return None,
            &Node::DurationWithin(low, high) => {
                for bound in [Some(low), high.checked_add(1)].into_iter().flatten().filter(|&bound| bound > 0) {
                    self.bounds.binary_search(&bound).err().inspect(|&place| self.bounds.insert(place, bound));
                }
                &[]
            }
            Node::Field(field) if field.is_of_the_stack() => &[],
            Node::Field(_) | Node::Spans(_) => {
                self.reads_track = true;
                &[]
            }
            Node::Call(_, node) | Node::PerStack(_, node) => std::slice::from_ref(node),
            Node::Binary(_, nodes) | Node::Among(_, nodes) => &**nodes,
            Node::Choice(nodes) => &**nodes,
            Node::Items(nodes) => nodes,
            Node::Integer(_) | Node::Real(_) | Node::Bool(_) | Node::Text(_) | Node::Stack(_) | Node::Pattern(_) => &[],
        };
        operands.iter().try_for_each(|operand| self.add(operand))
    }
}

fn min_duration(node: &Node) -> i64 {
    match node {
        Node::DurationWithin(low, _) => *low,
        Node::Binary(Operator::And, sides) => min_duration(&sides[0]).max(min_duration(&sides[1])),
        _ => 0,
    }
}
