//! Presents a [`Relation`] to SQLite as a virtual table.

use std::{
    borrow::Cow,
    cell::RefCell,
    ffi::{CStr, CString, c_int},
};

use itertools::Itertools;
use rusqlite::{
    Result,
    vtab::{
        Context, Filters, IndexInfo, Module, VTab, VTabConfig, VTabConnection, VTabCursor, sqlite3_vtab,
        sqlite3_vtab_cursor,
    },
};

use super::{Confined, Output, error_of, plan::Plan};
use crate::relation::{Cursor, Heading, Relation, Type};

/// It gives the table, and the name of its parameter if it is a function.
pub type MakeRelation<'a> = Box<dyn Fn() -> (Box<dyn Relation<'a> + 'a>, Option<&'static str>) + 'a>;

pub static MODULE: Module<VirtualTable> = Module::eponymous_only_module().without_rowid();

#[repr(C)]
pub struct VirtualTable {
    base: Confined<sqlite3_vtab>,
    state: Confined<State>,
}

struct State {
    relation: Box<dyn Relation<'static>>,
    headings: Vec<Heading>,
    /// It is a hidden column before the others.
    has_parameter: bool,
    /// SQLite names the one that it has chosen by its index.
    plans: RefCell<Vec<Plan>>,
}

fn declaration(headings: &[Heading], key_len: usize, parameter: Option<&str>) -> String {
    let column = |Heading { name, value_type, is_hidden, .. }: &Heading| {
        let value_type = match value_type {
            Type::Integer => "INTEGER",
            Type::Real => "REAL",
            Type::Text => "TEXT",
        };
        format!("\"{name}\" {value_type}{}", if *is_hidden { " HIDDEN" } else { "" })
    };
    let columns =
        parameter.map(|name| format!("{name} HIDDEN")).into_iter().chain(headings.iter().map(column)).join(", ");
    let key = headings[..key_len].iter().map(|heading| &heading.name).join(", ");
    format!("CREATE TABLE x({columns}, PRIMARY KEY({key})) WITHOUT ROWID")
}

// SAFETY: it has C's layout, and starts with the struct that SQLite expects.
unsafe impl VTab for VirtualTable {
    type Aux = Confined<MakeRelation<'static>>;
    type Cursor<'a> = VirtualCursor<'a>;

    fn connect(
        connection: &mut VTabConnection,
        make: Option<&Self::Aux>,
        _: &str,
        _: &str,
        _: &str,
        _: &[&str],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        connection.config(VTabConfig::Innocuous)?;
        let (relation, parameter) = make.expect("each table is added with one").get()();
        let headings = relation.headings();
        let declaration = CString::new(declaration(&headings, relation.key_len(), parameter))?;
        let state = State { relation, headings, has_parameter: parameter.is_some(), plans: RefCell::default() };
        Ok((declaration.into(), Self { base: Confined(sqlite3_vtab::default()), state: Confined(state) }))
    }

    fn best_index(&self, info: &mut IndexInfo) -> Result<bool> {
        let State { relation, headings, has_parameter, plans } = self.state.get();
        let Some(plan) = Plan::new(&**relation, headings, *has_parameter, info)? else { return Ok(false) };
        info.set_idx_num(plans.borrow().len() as c_int);
        plans.borrow_mut().push(plan);
        Ok(true)
    }

    fn open(&self) -> Result<VirtualCursor<'_>> {
        Ok(VirtualCursor { base: sqlite3_vtab_cursor::default(), table: self.state.get(), rows: None, argument: None })
    }
}

#[repr(C)]
pub struct VirtualCursor<'a> {
    base: sqlite3_vtab_cursor,
    table: &'a State,
    rows: Option<Box<dyn Cursor<'static> + 'a>>,
    argument: Option<i64>,
}

// SAFETY: as above.
unsafe impl VTabCursor for VirtualCursor<'_> {
    fn filter(&mut self, plan: c_int, _: Option<&CStr>, values: &Filters<'_>) -> Result<()> {
        let plans = self.table.plans.borrow();
        let selection = plans[plan as usize].selection(&self.table.headings, values)?;
        (self.rows, self.argument) = (None, selection.argument);
        self.rows = Some(self.table.relation.select(selection).map_err(error_of)?);
        Ok(())
    }

    fn next(&mut self) -> Result<()> {
        self.rows.as_mut().map_or(Ok(()), |rows| rows.advance().map_err(error_of))
    }

    fn eof(&self) -> bool {
        self.rows.as_ref().is_none_or(|rows| rows.is_at_end())
    }

    fn column(&self, context: &mut Context, column: c_int) -> Result<()> {
        let value = match (&self.rows, (column as usize).checked_sub(self.table.has_parameter.into())) {
            (Some(rows), Some(column)) => rows.value(column),
            _ => self.argument.into(),
        };
        context.set_result(Output(value))
    }

    fn rowid(&self) -> Result<i64> {
        unreachable!("the tables have no rowid")
    }
}
