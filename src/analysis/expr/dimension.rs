//! The unit of a formula, from those of its metrics.

use api::trace::Unit;

use super::{
    operators::{Function, Operator},
    parse::Expression,
    syntax::Node,
};

/// A value times `scale` is in nanoseconds and bytes, to these powers.
#[derive(Clone, Copy, PartialEq)]
struct Dimension {
    time: i32,
    size: i32,
    scale: f64,
}

/// None if it cannot be told. A constant may be a time, or a conversion that the user makes by hand.
fn dimension(node: &Node, units: &[Unit]) -> Option<Dimension> {
    match node {
        Node::Metric(index) => Some(match units[*index] {
            Unit::Time(scale) => Dimension { time: 1, size: 0, scale },
            Unit::Size(scale) => Dimension { time: 0, size: 1, scale },
            _ => Dimension { time: 0, size: 0, scale: 1.0 },
        }),
        Node::Call(Function::Negate, operand) => dimension(operand, units),
        Node::Binary(operator, sides) => {
            let (a, b) = (dimension(&sides[0], units)?, dimension(&sides[1], units)?);
            match operator {
                Operator::Add | Operator::Subtract | Operator::OrElse => (a == b).then_some(a),
                Operator::Multiply => {
                    Some(Dimension { time: a.time + b.time, size: a.size + b.size, scale: a.scale * b.scale })
                }
                Operator::Divide => {
                    Some(Dimension { time: a.time - b.time, size: a.size - b.size, scale: a.scale / b.scale })
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// `units` are those of the formula's metrics.
pub fn unit_of_formula(formula: &Expression, units: &[Unit]) -> Unit {
    match dimension(&formula.root, units) {
        Some(Dimension { time: 1, size: 0, scale }) => Unit::Time(scale),
        Some(Dimension { time: 0, size: 1, scale }) => Unit::Size(scale),
        Some(Dimension { time: -1, size: 1, scale }) => Unit::Throughput(scale * 1e9),
        Some(Dimension { time: -1, size: 0, scale }) => Unit::Frequency(scale * 1e9),
        _ => Unit::Real,
    }
}
