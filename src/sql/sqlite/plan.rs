//! Which parts of a query a table takes over from SQLite, and the conditions that their operands make.

use std::rc::Rc;

use api::sql::Value;
use rusqlite::{
    fallible_streaming_iterator::FallibleStreamingIterator,
    types::ValueRef,
    vtab::{Filters, IndexConstraintOp, IndexInfo},
};

use super::{builtin_pattern, error_of, value_of};
use crate::{
    functions::regex_pattern,
    relation::{Comparison, Condition, Constraint, Heading, Operator, Relation, Selection, SortKey, Test, Type, Usage},
};

/// What each value that SQLite passes is for.
#[derive(Clone, Copy)]
enum Operand {
    Of(Constraint),
    Argument,
    /// The limit or the offset. SQLite still applies both.
    RowCount,
}

#[derive(Default)]
pub struct Plan {
    operands: Vec<Operand>,
    order: Vec<SortKey>,
    /// SQLite leaves none of the rows out, so no more than the limit are needed.
    takes_limit: bool,
    usage: Rc<Usage>,
}

fn operator_of(operator: IndexConstraintOp) -> Option<Operator> {
    use IndexConstraintOp::*;
    Some(match operator {
        SQLITE_INDEX_CONSTRAINT_EQ => Operator::Compare(Comparison::Equal),
        SQLITE_INDEX_CONSTRAINT_NE => Operator::Compare(Comparison::NotEqual),
        SQLITE_INDEX_CONSTRAINT_LT => Operator::Compare(Comparison::Less),
        SQLITE_INDEX_CONSTRAINT_LE => Operator::Compare(Comparison::AtMost),
        SQLITE_INDEX_CONSTRAINT_GT => Operator::Compare(Comparison::Greater),
        SQLITE_INDEX_CONSTRAINT_GE => Operator::Compare(Comparison::AtLeast),
        SQLITE_INDEX_CONSTRAINT_ISNULL => Operator::IsNull,
        SQLITE_INDEX_CONSTRAINT_ISNOTNULL => Operator::IsNotNull,
        SQLITE_INDEX_CONSTRAINT_LIKE => Operator::Like,
        SQLITE_INDEX_CONSTRAINT_GLOB => Operator::Glob,
        SQLITE_INDEX_CONSTRAINT_REGEXP => Operator::Regexp,
        _ => return None,
    })
}

/// None if SQLite might convert one side before it compares them. It is then left to do so.
fn operand(value: ValueRef<'_>, column: Type) -> Option<Value<'static>> {
    match (value, column) {
        (ValueRef::Null, _) | (ValueRef::Integer(_) | ValueRef::Real(_), Type::Integer | Type::Real) => {
            Some(value_of(value).into_owned())
        }
        (ValueRef::Text(bytes), Type::Text) => Some(str::from_utf8(bytes).ok()?.to_owned().into()),
        _ => None,
    }
}

impl Plan {
    /// None if it is a function whose argument is not known in this order of the joins. `headings` has no parameter.
    pub fn new(
        relation: &dyn Relation,
        headings: &[Heading],
        has_parameter: bool,
        info: &mut IndexInfo,
    ) -> rusqlite::Result<Option<Self>> {
        use IndexConstraintOp::{SQLITE_INDEX_CONSTRAINT_LIMIT, SQLITE_INDEX_CONSTRAINT_OFFSET};
        let (mut plan, mut constraints) = (Self { takes_limit: true, ..Self::default() }, Vec::new());
        let offered =
            Vec::from_iter(info.constraints().map(|it| (it.column() as usize, it.operator(), it.is_usable())));
        let is_argument = |column: usize| has_parameter && column == 0;
        let first_own = usize::from(has_parameter);
        for (number, (column, operator, is_usable)) in offered.into_iter().enumerate() {
            let is_row_count = matches!(operator, SQLITE_INDEX_CONSTRAINT_LIMIT | SQLITE_INDEX_CONSTRAINT_OFFSET);
            let (taken, is_exact) = match operator_of(operator) {
                _ if !is_usable => (None, false),
                _ if is_row_count => (Some(Operand::RowCount), false),
                Some(Operator::Compare(Comparison::Equal)) if is_argument(column) => (Some(Operand::Argument), true),
                Some(operator) if let Some(heading) = headings.get(column.wrapping_sub(first_own)) => {
                    Self::take(info, number, column - first_own, heading, operator)?.map_or(
                        (None, false),
                        |(constraint, is_exact)| {
                            constraints.push(constraint);
                            (Some(Operand::Of(constraint)), is_exact)
                        },
                    )
                }
                _ => (None, false),
            };
            plan.takes_limit &= taken.is_some();
            if let Some(taken) = taken {
                plan.operands.push(taken);
                let mut usage = info.constraint_usage(number);
                usage.set_argv_index(plan.operands.len() as i32);
                usage.set_omit(is_exact);
            }
        }
        if has_parameter && !plan.operands.iter().any(|operand| matches!(operand, Operand::Argument)) {
            return Ok(None);
        }
        let key = |(column, is_descending): (i32, bool)| {
            Some(SortKey { column: usize::try_from(column).ok()?.checked_sub(first_own)?, is_descending })
        };
        let order: Option<Vec<_>> = info.order_bys().map(|it| key((it.column(), it.is_order_by_desc()))).collect();
        plan.order = order.filter(|_| relation.can_sort()).unwrap_or_default();
        info.set_order_by_consumed(!plan.order.is_empty());
        let estimate = relation.estimate(&constraints, !plan.order.is_empty());
        info.set_estimated_cost(estimate.cost);
        info.set_estimated_rows(estimate.rows as i64);
        Ok(Some(plan))
    }

    /// With whether it will surely be applied, so that SQLite need not test it again.
    fn take(
        info: &mut IndexInfo,
        number: usize,
        column: usize,
        heading: &Heading,
        mut operator: Operator,
    ) -> rusqlite::Result<Option<(Constraint, bool)>> {
        let is_usable = match operator {
            Operator::IsNull | Operator::IsNotNull => {
                return Ok(Some((Constraint { column, operator, is_constant: true }, true)));
            }
            Operator::Like | Operator::Glob | Operator::Regexp => heading.value_type == Type::Text,
            // SQLite does not tell the collation of `!=`.
            Operator::Compare(Comparison::NotEqual) if heading.value_type == Type::Text => false,
            _ => info.collation(number)?.eq_ignore_ascii_case("binary"),
        };
        if !is_usable {
            return Ok(None);
        }
        if info.is_in_constraint(number)? && info.set_in_constraint(number, true)? {
            operator = Operator::In;
        }
        let constant = info.rhs_value(number)?.map(|value| operand(value, heading.value_type));
        let is_constant = constant.is_some() || operator == Operator::In;
        Ok(Some((
            Constraint { column, operator, is_constant },
            constant.flatten().is_some() && operator != Operator::In,
        )))
    }

    pub fn selection(&self, headings: &[Heading], values: &Filters) -> rusqlite::Result<Selection<'_>> {
        let mut selection = Selection {
            conditions: Vec::new(),
            order: &self.order,
            limit: None,
            argument: None,
            usage: self.usage.clone(),
        };
        let mut takes_limit = self.takes_limit;
        for (number, &operand) in self.operands.iter().enumerate() {
            match operand {
                Operand::Argument => selection.argument = values[number].get_raw().as_i64().ok(),
                Operand::RowCount => {
                    match values[number].get_raw().as_i64().ok().and_then(|count| usize::try_from(count).ok()) {
                        Some(count) => selection.limit = Some(selection.limit.unwrap_or(0).saturating_add(count)),
                        None => takes_limit = false,
                    }
                }
                Operand::Of(Constraint { column, operator, .. }) => {
                    match test(operator, headings[column].value_type, values, number)? {
                        Some(test) => selection.conditions.push(Condition { column, test }),
                        None => takes_limit = false,
                    }
                }
            }
        }
        Ok(Selection { limit: selection.limit.filter(|_| takes_limit), ..selection })
    }
}

fn test(operator: Operator, column: Type, values: &Filters, number: usize) -> rusqlite::Result<Option<Test>> {
    let single = || operand(values[number].get_raw(), column);
    Ok(match operator {
        Operator::IsNull => Some(Test::IsNull),
        Operator::IsNotNull => Some(Test::IsNotNull),
        Operator::Compare(comparison) => single().map(|value| Test::Compare(comparison, value)),
        Operator::In => {
            let (mut list, mut all) = (values.in_values(number)?, Vec::new());
            while let Some(value) = list.next()? {
                let Some(value) = operand(value.get_raw(), column) else { return Ok(None) };
                all.extend(Some(value).filter(|value| *value != Value::Null));
            }
            all.sort_unstable_by(Value::compare);
            all.dedup_by(|a, b| a.compare(b).is_eq());
            Some(Test::In(all))
        }
        Operator::Like | Operator::Glob | Operator::Regexp => match single() {
            Some(Value::Text(text)) if operator == Operator::Regexp => {
                Some(Test::Matches(regex_pattern(&text).map_err(error_of)?))
            }
            Some(Value::Text(text)) => Some(Test::Matches(builtin_pattern(&text, operator == Operator::Like))),
            null => null.map(|_| Test::In(Vec::new())),
        },
    })
}
