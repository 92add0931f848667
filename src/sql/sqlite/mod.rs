//! A connection that can call borrowed tables and functions. This folder has the project's only unsafe code.
#![expect(
    unsafe_code,
    reason = "rusqlite's virtual tables are unsafe traits, and its callbacks must be 'static and Send"
)]

mod plan;
mod virtual_table;

use std::{borrow::Cow, ffi::CString, marker::PhantomData, panic::RefUnwindSafe, rc::Rc};

use api::sql::Value;
use rusqlite::{
    Connection, Error, ErrorCode, ToSql, ffi,
    functions::FunctionFlags,
    hooks::{AuthAction, AuthContext, Authorization},
    limits::Limit,
    types::{Assign, ValueRef},
};

pub use self::virtual_table::MakeRelation;
use crate::{
    limits::{Limits, MAX_MEMORY, Stop},
    relation::Pattern,
};

/// In bytes, of a text or a row.
const MAX_VALUE_LEN: i32 = 50_000_000;
/// Each level takes some of the wasm stack, which has 1 MB.
const MAX_NESTING: i32 = 250;
/// Of SQLite's virtual machine.
const STEPS_BETWEEN_CHECKS: i32 = 2000;

/// What a connection's callbacks hold.
#[repr(transparent)]
pub struct Confined<T>(T);

// SAFETY: only a `Database` holds these, and it cannot leave its thread.
unsafe impl<T> Send for Confined<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Confined<T> {}
impl<T> RefUnwindSafe for Confined<T> {}

impl<T> Confined<T> {
    /// A closure that named the field would capture only that.
    fn get(&self) -> &T {
        &self.0
    }
}

/// The time in milliseconds, by SQLite's clock, which works in wasm too.
pub fn now() -> i64 {
    let mut time = 0;
    // SAFETY: the default file system lives as long as the program, and the function only writes `time`.
    unsafe {
        let system = ffi::sqlite3_vfs_find(std::ptr::null());
        if let Some(current_time) = system.as_ref().and_then(|system| system.xCurrentTimeInt64) {
            current_time(system, &raw mut time);
        }
    }
    time
}

/// SQLite's own LIKE or GLOB. Both end a text at its first NUL.
fn builtin_pattern(pattern: &str, is_like: bool) -> Pattern {
    let terminated = |text: &str| CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default();
    let pattern = terminated(pattern);
    Rc::new(move |text| {
        let text = terminated(text);
        // SAFETY: both are terminated strings that outlive the call.
        0 == unsafe {
            match is_like {
                true => ffi::sqlite3_strlike(pattern.as_ptr(), text.as_ptr(), 0),
                false => ffi::sqlite3_strglob(pattern.as_ptr(), text.as_ptr()),
            }
        }
    })
}

/// A blob becomes its hexadecimal literal.
pub fn value_of(value: ValueRef<'_>) -> Value<'_> {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(bytes) => Value::Text(String::from_utf8_lossy(bytes)),
        ValueRef::Blob(bytes) => {
            format!("x'{}'", String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")))).into()
        }
    }
}

/// Its borrowed text outlives the connection.
struct Output(Value<'static>);

impl ToSql for Output {
    #[inline]
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        match &self.0 {
            Value::Null => assign.assign_null(),
            Value::Integer(number) => assign.assign_int(*number),
            Value::Real(number) => assign.assign_real(*number),
            // SAFETY: SQLite keeps the pointer no longer than the connection.
            Value::Text(Cow::Borrowed(text)) => unsafe { assign.assign_text(text, ffi::SQLITE_STATIC()) },
            Value::Text(Cow::Owned(text)) => assign.assign_transient_text(text),
        }
    }
}

fn error_of(stop: Stop) -> Error {
    let (code, message) = match stop {
        Stop::Time => (ffi::SQLITE_INTERRUPT, None),
        Stop::Memory => (ffi::SQLITE_NOMEM, None),
        Stop::Failed(message) => (ffi::SQLITE_ERROR, Some(message)),
    };
    Error::SqliteFailure(ffi::Error::new(code), message)
}

pub fn stop_of(error: Error) -> Stop {
    match (error.sqlite_error_code(), error) {
        (Some(ErrorCode::OperationInterrupted), _) => Stop::Time,
        (Some(ErrorCode::OutOfMemory), _) => Stop::Memory,
        (Some(ErrorCode::AuthorizationForStatementDenied), _) => {
            Stop::Failed("A query may only read the trace, and make tables and views of its own.".into())
        }
        (_, Error::SqlInputError { msg, .. }) => Stop::Failed(msg),
        (_, other) => Stop::Failed(other.to_string()),
    }
}

fn authorize(AuthContext { action, .. }: AuthContext) -> Authorization {
    use AuthAction::*;
    match action {
        Pragma { pragma_name: "table_info" | "table_xinfo" | "function_list", .. } => Authorization::Allow,
        Attach { .. } | Detach { .. } | Pragma { .. } | Unknown { .. } | CreateVtable { .. } | DropVtable { .. } => {
            Authorization::Deny
        }
        CreateTrigger { .. } | CreateTempTrigger { .. } | Function { function_name: "load_extension" } => {
            Authorization::Deny
        }
        _ => Authorization::Allow,
    }
}

/// The most arguments that a function of ours takes.
const MAX_ARGUMENTS: usize = 3;

pub type Function<'a> = Box<dyn Fn(&[Value]) -> Result<Value<'a>, Stop> + 'a>;

/// An empty database in memory. Its tables and functions may borrow for `'a`.
pub struct Database<'a> {
    connection: Connection,
    /// It is neither `Send` nor covariant.
    borrows: PhantomData<*mut &'a ()>,
}

/// This also keeps what the connection borrows alive until it is closed.
impl Drop for Database<'_> {
    fn drop(&mut self) {
        // SAFETY: it only sets a number. The limit is the whole program's, and the importers must not have it.
        unsafe { ffi::sqlite3_hard_heap_limit64(0) };
    }
}

impl<'a> Database<'a> {
    pub fn open(limits: &Limits) -> rusqlite::Result<Self> {
        let (mut connection, deadline) = (Connection::open_in_memory()?, limits.deadline);
        connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_LEN)?;
        connection.set_limit(Limit::SQLITE_LIMIT_EXPR_DEPTH, MAX_NESTING)?;
        connection.progress_handler(STEPS_BETWEEN_CHECKS, Some(move || now() > deadline))?;
        connection.authorizer(Some(authorize))?;
        // SAFETY: it only sets a number.
        unsafe { ffi::sqlite3_hard_heap_limit64(MAX_MEMORY as i64) };
        Ok(Self { connection, borrows: PhantomData })
    }

    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    pub fn add_function(&self, name: &str, arguments: usize, function: Function<'a>) -> rusqlite::Result<()> {
        // SAFETY: the connection owns it, and is closed within `'a`.
        let function = Confined(unsafe { std::mem::transmute::<Function<'a>, Function<'static>>(function) });
        let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_INNOCUOUS;
        self.connection.create_scalar_function(name, arguments as i32, flags, move |context| {
            let argument = |index| if index < arguments { value_of(context.get_raw(index)) } else { Value::Null };
            function.get()(&std::array::from_fn::<_, MAX_ARGUMENTS, _>(argument)).map(Output).map_err(error_of)
        })
    }

    /// `make` is called if a query names the table.
    pub fn add_table(&self, name: &str, make: MakeRelation<'a>) -> rusqlite::Result<()> {
        // SAFETY: as above.
        let make = unsafe { std::mem::transmute::<MakeRelation<'a>, MakeRelation<'static>>(make) };
        self.connection.create_module(name, &virtual_table::MODULE, Some(Confined(make)))
    }
}
