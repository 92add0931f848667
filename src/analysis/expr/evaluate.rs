//! Gives an expression's value for an event, or a formula's for a row.

use std::{cell::RefCell, rc::Rc};

use super::{
    arg_column::ArgColumn,
    fields::EventRef,
    lists::{Item, relate},
    operators::Operator,
    parse::Expression,
    syntax::{Node, Relation},
    value::Value,
};

/// It serves the events of one tree of stacks.
pub struct Evaluator<'a> {
    expression: &'a Expression,
    /// One for each of the expression's paths.
    args: &'a [Rc<ArgColumn>],
    /// By slot, then by stack.
    memos: RefCell<Vec<Vec<Option<bool>>>>,
}

/// What the names in an expression stand for.
#[derive(Clone, Copy)]
enum Environment<'a, 's> {
    Event(&'s EventRef<'a, 's>),
    Sums(&'s [f64]),
}

/// `&&` or `||`. A side that settles it does so even if the other is unknown.
#[inline(always)]
fn join(operator: Operator, left: Option<bool>, right: impl FnOnce() -> Option<bool>) -> Option<bool> {
    let decisive = Some(operator == Operator::Or);
    let right = if left == decisive { left } else { right() };
    if right == decisive { right } else { left.and(right) }
}

impl<'a> Evaluator<'a> {
    pub fn new(expression: &'a Expression, args: &'a [Rc<ArgColumn>]) -> Self {
        Self { expression, args, memos: vec![Vec::new(); expression.memos].into() }
    }

    pub fn of_event(&self, subject: &EventRef<'a, '_>) -> Value<'a> {
        self.value(&self.expression.root, Environment::Event(subject))
    }

    /// `sums` are those of the formula's metrics, in its order.
    pub fn of_sums(&self, sums: &[f64]) -> f64 {
        self.value(&self.expression.root, Environment::Sums(sums)).real().unwrap_or(0.0)
    }

    /// Whether a filter keeps an event.
    #[inline]
    pub fn keeps(&self, subject: &EventRef<'a, '_>) -> bool {
        self.test(&self.expression.root, subject) != Some(false)
    }

    /// The same as the truth of its value, without making one where that can be helped.
    #[inline(always)]
    fn test(&self, node: &'a Node, subject: &EventRef<'a, '_>) -> Option<bool> {
        match node {
            Node::DurationWithin(low, high) => {
                Some(subject.duration.is_some_and(|duration| (*low <= duration) & (duration <= *high)))
            }
            Node::PerStack(slot, inner) => {
                let known = self.memos.borrow()[*slot].get(subject.stack.index()).copied().flatten();
                Some(known.unwrap_or_else(|| self.test_stack(*slot, inner, subject)))
            }
            _ => self.test_in_general(node, subject),
        }
    }

    fn test_in_general(&self, node: &'a Node, subject: &EventRef<'a, '_>) -> Option<bool> {
        let Node::Binary(operator @ (Operator::And | Operator::Or), sides) = node else {
            return self.value(node, Environment::Event(subject)).truth();
        };
        join(*operator, self.test(&sides[0], subject), || self.test(&sides[1], subject))
    }

    #[inline(never)]
    fn test_stack(&self, slot: usize, node: &'a Node, subject: &EventRef<'a, '_>) -> bool {
        let truth = self.value(node, Environment::Event(subject)) == Value::Bool(true);
        let memo = &mut self.memos.borrow_mut()[slot];
        memo.resize(subject.stacks.count(), None);
        *memo[subject.stack.index()].insert(truth)
    }

    fn value(&self, node: &'a Node, scope: Environment<'a, '_>) -> Value<'a> {
        match (node, scope) {
            (Node::Integer(number), _) => Value::Integer(*number),
            (Node::Real(number), _) => Value::Real(*number),
            (Node::Bool(truth), _) => Value::Bool(*truth),
            (Node::Text(text), _) => Value::Text(text),
            (Node::Field(field), Environment::Event(subject)) => subject.get(*field),
            (Node::Arg(path), Environment::Event(subject)) => self.args[*path].get(subject.args),
            (Node::Metric(index), Environment::Sums(sums)) => Value::Real(sums[*index]),
            (Node::Call(function, operand), _) => self.value(operand, scope).call(*function),
            (Node::Binary(operator @ (Operator::And | Operator::Or), sides), _) => {
                let truth = |side: usize| self.value(&sides[side], scope).truth();
                join(*operator, truth(0), || truth(1)).map_or(Value::Unknown, Value::Bool)
            }
            (Node::Binary(Operator::OrElse, sides), _) => Some(self.value(&sides[0], scope))
                .filter(|value| !value.is_absent())
                .unwrap_or_else(|| self.value(&sides[1], scope)),
            (Node::Binary(operator, sides), _) => {
                self.value(&sides[0], scope).apply(*operator, self.value(&sides[1], scope))
            }
            (Node::Choice(parts), _) => match self.value(&parts[0], scope).truth() {
                Some(truth) => self.value(&parts[if truth { 1 } else { 2 }], scope),
                None => Value::Unknown,
            },
            (Node::PerStack(..) | Node::DurationWithin(..), Environment::Event(subject)) => {
                Value::Bool(self.test(node, subject) == Some(true))
            }
            (Node::Among(relation, lists), _) => self.among(*relation, lists, scope),
            _ => Value::Missing,
        }
    }

    #[inline(never)]
    fn among(&self, relation: Relation, lists: &'a [Node; 2], scope: Environment<'a, '_>) -> Value<'a> {
        if let [Some(left), Some(right)] = lists.each_ref().map(|list| self.only_item(list, scope)) {
            return relate(relation, &[left], &[right]);
        }
        let mut items = Vec::new();
        self.add_items(&lists[0], scope, &mut items);
        let on_the_left = items.len();
        self.add_items(&lists[1], scope, &mut items);
        relate(relation, &items[..on_the_left], &items[on_the_left..])
    }

    fn only_item(&self, node: &'a Node, scope: Environment<'a, '_>) -> Option<Item<'a>> {
        match node {
            Node::Items(_) | Node::Stack(_) | Node::Spans(_) => None,
            Node::Pattern(pattern) => Some(Item::Pattern(pattern)),
            _ => Some(Item::Value(self.value(node, scope))),
        }
    }

    fn add_items(&self, node: &'a Node, scope: Environment<'a, '_>, items: &mut Vec<Item<'a>>) {
        match (node, scope) {
            (Node::Items(nodes), _) => nodes.iter().for_each(|node| self.add_items(node, scope, items)),
            (Node::Stack(field), Environment::Event(subject)) => {
                let first = items.len();
                items.extend(
                    subject.stacks.unwind(subject.stack).map(|(_, frame)| Item::Value(subject.of_frame(frame, *field))),
                );
                items[first..].reverse();
            }
            (Node::Spans(parts), Environment::Event(subject)) => {
                let file = i128::from(subject.owner.experiment_number());
                let parts =
                    parts.iter().filter(|part| part.files.iter().any(|&(low, high)| (low..=high).contains(&file)));
                items.extend(parts.flat_map(|part| &part.values).map(|&(low, high)| Item::Span(low, high)));
            }
            _ => items.extend(self.only_item(node, scope)),
        }
    }
}
