//! A table as columns that are read in place. Its rows are numbered through partitions, such as the rows of tracks.

use std::{borrow::Cow, cell::OnceCell, ops::Range, rc::Rc};

use api::sql::Value;

use crate::{
    limits::Limits,
    relation::{EventKind, Heading, Type},
};

/// In a column of integers. It sorts first, as NULL does.
pub const NULL: i64 = i64::MIN;

#[derive(Clone, Copy, Default)]
pub struct Place {
    pub partition: usize,
    pub index: usize,
}

/// What a partition is of: a track and one of its rows, or a file and zero.
pub type Owner = (u32, u32);

#[derive(Clone)]
pub struct Partitions {
    /// One more than there are partitions.
    starts: Vec<u32>,
    /// In order.
    owners: Vec<Owner>,
}

impl FromIterator<(Owner, usize)> for Partitions {
    fn from_iter<I: IntoIterator<Item = (Owner, usize)>>(lengths: I) -> Self {
        let mut partitions = Self { starts: vec![0], owners: Vec::new() };
        for (owner, len) in lengths {
            partitions.starts.push(partitions.row_count().saturating_add(len as u32));
            partitions.owners.push(owner);
        }
        partitions
    }
}

impl Partitions {
    pub fn count(&self) -> usize {
        self.owners.len()
    }

    pub fn row_count(&self) -> u32 {
        self.starts[self.count()]
    }

    #[inline]
    pub fn rows_of(&self, partition: usize) -> Range<u32> {
        self.starts[partition]..self.starts[partition + 1]
    }

    #[inline]
    pub fn owner(&self, partition: usize) -> Owner {
        self.owners[partition]
    }

    pub fn find(&self, owner: Owner) -> Option<usize> {
        self.owners.binary_search(&owner).ok()
    }

    #[inline]
    pub fn row_at(&self, Place { partition, index }: Place) -> u32 {
        self.starts[partition] + index as u32
    }

    #[inline]
    pub fn locate(&self, row: u32) -> Place {
        let partition = self.starts.partition_point(|&start| start <= row) - 1;
        Place { partition, index: (row - self.starts[partition]) as usize }
    }

    /// Faster if the row is in the partition `likely`.
    #[inline]
    pub fn locate_near(&self, row: u32, likely: usize) -> Place {
        let rows = self.rows_of(likely);
        if rows.contains(&row) {
            Place { partition: likely, index: (row - rows.start) as usize }
        } else {
            self.locate(row)
        }
    }

    /// For an id from a query, which may be anything.
    pub fn locate_id(&self, id: i64) -> Option<Place> {
        u32::try_from(id).ok().filter(|&row| row < self.row_count()).map(|row| self.locate(row))
    }
}

/// A function of a partition that gives a function of an index, so that a loop looks its partition up once.
pub trait Integers {
    fn at(&self, place: Place) -> i64;

    /// Adds to `values` those at `indexes`.
    fn read(&self, partition: usize, indexes: &[u32], values: &mut Vec<i64>);
}

impl<F: Fn(usize) -> G, G: Fn(usize) -> i64> Integers for F {
    fn at(&self, place: Place) -> i64 {
        self(place.partition)(place.index)
    }

    fn read(&self, partition: usize, indexes: &[u32], values: &mut Vec<i64>) {
        let at = self(partition);
        values.extend(indexes.iter().map(|&index| at(index as usize)));
    }
}

pub type Lookup<'a, Key> = Rc<dyn Fn(Key) -> Value<'a> + 'a>;

/// How a column's values vary, which decides how they are tested and sorted.
#[derive(Clone)]
pub enum Values<'a> {
    RowNumber,
    PerPartition(Lookup<'a, usize>),
    Integers {
        values: Rc<dyn Integers + 'a>,
        rises_in_partition: bool,
    },
    /// Each row has a key below `count`, which decides its value.
    Dictionary {
        keys: Rc<dyn Integers + 'a>,
        count: usize,
        value: Lookup<'a, usize>,
    },
    PerRow(Lookup<'a, Place>),
}

pub struct Column<'a> {
    pub heading: Heading,
    pub values: Values<'a>,
    /// About how many values it has, where the kind of its values does not tell.
    pub distinct: Option<usize>,
    /// Its rows, or else its partitions, in the order of their values.
    pub index: OnceCell<Vec<u32>>,
}

impl Column<'_> {
    pub fn hidden(&mut self) -> &mut Self {
        self.heading.is_hidden = true;
        self
    }

    pub fn referring_to(&mut self, kind: EventKind) -> &mut Self {
        self.heading.refers_to = Some(kind);
        self
    }

    pub fn with_distinct(&mut self, count: usize) -> &mut Self {
        self.distinct = Some(count);
        self
    }
}

pub struct Table<'a> {
    pub partitions: Cow<'a, Partitions>,
    pub columns: Vec<Column<'a>>,
    pub has_partition: Box<dyn Fn(usize) -> bool + 'a>,
    /// Zero for a row that is left out. Its number stays unused.
    pub has_row: Option<Box<dyn Integers + 'a>>,
    /// If it is a table-valued function, the rows for an argument, in order.
    pub rows_for: Option<Box<dyn Fn(i64) -> Vec<u32> + 'a>>,
    pub limits: &'a Limits,
}

pub fn integer<'a>(number: i64) -> Value<'a> {
    if number == NULL { Value::Null } else { Value::Integer(number) }
}

pub fn or_null(number: Option<impl Into<i64>>) -> i64 {
    number.map_or(NULL, Into::into)
}

impl<'a> Table<'a> {
    /// Its first column, `key`, has the numbers of its rows.
    pub fn new(key: &'static str, partitions: Cow<'a, Partitions>, limits: &'a Limits) -> Self {
        let has_partition = Box::new(|_| true);
        let mut table = Self { partitions, columns: Vec::new(), has_partition, has_row: None, rows_for: None, limits };
        table.add(key, Type::Integer, Values::RowNumber);
        table
    }

    /// One partition of `len` rows.
    pub fn of_len(key: &'static str, len: usize, limits: &'a Limits) -> Self {
        Self::new(key, Cow::Owned(Partitions::from_iter([((0, 0), len)])), limits)
    }

    pub fn add(&mut self, name: impl Into<Cow<'static, str>>, value_type: Type, values: Values<'a>) -> &mut Column<'a> {
        let heading = Heading::new(name, value_type);
        self.columns.push_mut(Column { heading, values, distinct: None, index: OnceCell::new() })
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.heading.name == name)
    }

    pub fn alias(&mut self, name: &'static str, of: &str) -> &mut Column<'a> {
        let Column { heading, values, distinct, .. } = &self.columns[self.position(of).expect("it is added first")];
        let heading = Heading { name: name.into(), ..heading.clone() };
        self.columns.push_mut(Column { heading, values: values.clone(), distinct: *distinct, index: OnceCell::new() })
    }

    pub fn per_partition<V: Into<Value<'a>>>(
        &mut self,
        name: &'static str,
        value_type: Type,
        value: impl Fn(usize) -> V + 'a,
    ) -> &mut Column<'a> {
        self.add(name, value_type, Values::PerPartition(Rc::new(move |partition| value(partition).into())))
    }

    pub fn per_row<V: Into<Value<'a>>>(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        value_type: Type,
        value: impl Fn(Place) -> V + 'a,
    ) -> &mut Column<'a> {
        self.add(name, value_type, Values::PerRow(Rc::new(move |place| value(place).into())))
    }

    pub fn integers(&mut self, name: &'static str, values: impl Integers + 'a) -> &mut Column<'a> {
        self.add(name, Type::Integer, Values::Integers { values: Rc::new(values), rises_in_partition: false })
    }

    /// The column `ts`, which must not fall within a partition.
    pub fn times(&mut self, values: impl Integers + 'a) {
        self.add("ts", Type::Integer, Values::Integers { values: Rc::new(values), rises_in_partition: true });
    }

    pub fn dictionary<V: Into<Value<'a>>>(
        &mut self,
        name: &'static str,
        (keys, count): (Rc<dyn Integers + 'a>, usize),
        value: impl Fn(usize) -> V + 'a,
    ) -> &mut Column<'a> {
        self.add(name, Type::Text, Values::Dictionary { keys, count, value: Rc::new(move |key| value(key).into()) })
    }

    #[inline]
    pub fn value(&self, column: usize, place: Place) -> Value<'a> {
        match &self.columns[column].values {
            Values::RowNumber => self.partitions.row_at(place).into(),
            Values::PerPartition(value) => value(place.partition),
            Values::Integers { values, .. } => integer(values.at(place)),
            Values::Dictionary { keys, value, .. } => value(keys.at(place) as usize),
            Values::PerRow(value) => value(place),
        }
    }
}
