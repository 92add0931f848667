//! `args`. Its rows exist only once JSON has been parsed, so they are made one arg set at a time.

use api::sql::Value;
use store::for_each;

use crate::{
    args::{Arg, ArgSet, KeyedArg},
    limits::{Stop, room_for},
    relation::{Condition, Constraint, Cursor, Estimate, Heading, Relation, Selection, Type},
    source::Source,
};

const COLUMNS: [(&str, Type); 8] = [
    ("arg_set_id", Type::Integer),
    ("key", Type::Text),
    ("flat_key", Type::Text),
    ("int_value", Type::Integer),
    ("string_value", Type::Text),
    ("real_value", Type::Real),
    ("value_type", Type::Text),
    ("display_value", Type::Text),
];
const SET: usize = 0;
const KEY: usize = 1;
const ASSUMED_ARGS_IN_SET: f64 = 4.0;
/// Of parsing an arg set, where giving a row to SQLite costs 1.
const PARSE_COST: f64 = 20.0;

pub struct Args<'a>(Source<'a>);

pub fn args(source: Source<'_>) -> Args<'_> {
    Args(source)
}

fn value(
    set: i64,
    KeyedArg { key, flat_key, arg: Arg { value, is_bool } }: &KeyedArg,
    column: usize,
) -> Value<'static> {
    match (COLUMNS[column].0, value) {
        ("arg_set_id", _) => set.into(),
        ("key", _) => key.clone().into(),
        ("flat_key", _) => flat_key.clone().into(),
        ("int_value", Value::Integer(_)) | ("real_value", Value::Real(_)) | ("string_value", Value::Text(_)) => {
            value.clone()
        }
        ("value_type", Value::Integer(_)) => if *is_bool { "bool" } else { "int" }.into(),
        ("value_type", Value::Real(_)) => "real".into(),
        ("value_type", _) => "string".into(),
        ("display_value", Value::Integer(number)) if *is_bool => if *number == 0 { "false" } else { "true" }.into(),
        ("display_value", Value::Real(number)) => format!("{number:?}").into(),
        ("display_value", _) => value.to_string().into(),
        _ => Value::Null,
    }
}

struct ArgRows<'a> {
    source: Source<'a>,
    conditions: Vec<Condition>,
    sets: std::vec::IntoIter<i64>,
    set: i64,
    /// Those of the set that are still to come, the next last.
    rows: Vec<KeyedArg>,
}

/// The values that a condition confines a column to, if any does.
fn listed(conditions: &[Condition], column: usize) -> Option<&[Value<'static>]> {
    conditions.iter().filter(|condition| condition.column == column).find_map(|condition| condition.test.values())
}

impl ArgRows<'_> {
    fn rows_of(&self, set: ArgSet) -> Result<Vec<KeyedArg>, Stop> {
        // Only the JSON tells whether a bracket belongs to an array or to a name.
        let is_plain = |keys: &&[Value]| keys.iter().all(|key| key.as_text().is_some_and(|key| !key.contains('[')));
        let Some(keys) = listed(&self.conditions, KEY).filter(is_plain) else { return set.all() };
        let mut rows = Vec::new();
        for key in keys.iter().filter_map(Value::as_text).filter(|key| key.starts_with(set.prefix())) {
            let arg = Some(set.get(key)?).filter(|arg| arg.value != Value::Null);
            rows.extend(arg.map(|arg| KeyedArg { key: key.into(), flat_key: key.into(), arg }));
        }
        Ok(rows)
    }

    fn refill(&mut self) -> Result<(), Stop> {
        while self.rows.is_empty()
            && let Some(id) = self.sets.next()
        {
            self.source.limits.spend(16)?;
            let mut rows = self.source.arg_set(id).map_or(Ok(Vec::new()), |set| self.rows_of(set))?;
            rows.retain(|row| {
                self.conditions.iter().all(|Condition { column, test }| test.passes(&value(id, row, *column)))
            });
            rows.reverse();
            (self.set, self.rows) = (id, rows);
        }
        Ok(())
    }
}

impl<'a> Cursor<'a> for ArgRows<'a> {
    fn is_at_end(&self) -> bool {
        self.rows.is_empty()
    }

    fn advance(&mut self) -> Result<(), Stop> {
        self.rows.pop();
        self.refill()
    }

    fn value(&self, column: usize) -> Value<'a> {
        self.rows.last().map_or(Value::Null, |row| value(self.set, row, column))
    }
}

impl Args<'_> {
    /// In the order in which they are stored, so that each block is decompressed once.
    fn all_sets(&self) -> Result<Vec<i64>, Stop> {
        let Self(source) = *self;
        let mut sets = room_for(source.arg_set_count() as usize)?;
        source.limits.spend(16 * sets.capacity())?;
        for_each(0..source.arg_set_count(), |id| {
            sets.extend(source.arg_set(id).map(|set| (set.file, set.ids[1].or(set.ids[0]), id as u32)));
        });
        sets.sort_unstable();
        let mut ids = room_for(sets.len())?;
        ids.extend(sets.into_iter().map(|(_, _, id)| i64::from(id)));
        Ok(ids)
    }
}

impl<'a> Relation<'a> for Args<'a> {
    fn headings(&self) -> Vec<Heading> {
        COLUMNS.map(|(name, value_type)| Heading::new(name, value_type)).into()
    }

    fn key_len(&self) -> usize {
        2
    }

    fn can_sort(&self) -> bool {
        false
    }

    fn estimate(&self, constraints: &[Constraint], _: bool) -> Estimate {
        let has = |column| constraints.iter().any(|constraint| constraint.column == column && constraint.is_equality());
        let sets = if has(SET) { 1.0 } else { (self.0.arg_set_count() as f64).max(100.0) };
        let (rows, cost) = if has(KEY) { (1.0, 4.0) } else { (ASSUMED_ARGS_IN_SET, PARSE_COST) };
        Estimate { cost: sets * cost, rows: sets * rows }
    }

    fn select<'s>(&'s self, Selection { conditions, .. }: Selection) -> Result<Box<dyn Cursor<'a> + 's>, Stop> {
        let sets = match listed(&conditions, SET) {
            Some(ids) => ids
                .iter()
                .filter(|id| id.as_real().is_some_and(|id| id.fract() == 0.0))
                .filter_map(Value::as_integer)
                .collect(),
            None => self.all_sets()?,
        };
        let mut cursor = ArgRows { source: self.0, conditions, sets: sets.into_iter(), set: 0, rows: Vec::new() };
        cursor.refill()?;
        Ok(Box::new(cursor))
    }
}
