//! The last few results of each kind of long work. Two requests that need the same result share the work.

use std::{
    any::{Any, TypeId},
    cell::RefCell,
    convert::Infallible,
    rc::Rc,
};

use async_once_cell::OnceCell;
use foldhash::HashMap;
use model::Trace;

/// A kind of result. Each has a cache of its own.
pub trait Cached: 'static {
    type Key: Clone + PartialEq;
    type Value;

    /// How many results are kept.
    fn capacity(trace: &Trace) -> usize;
}

/// Declares a [`Cached`] kind: `Name: Key => Value, capacity`.
macro_rules! cached {
    ($(#[$meta:meta])* $name:ident: $key:ty => $value:ty, $capacity:expr) => {
        $(#[$meta])*
        struct $name;

        impl $crate::cache::Cached for $name {
            type Key = $key;
            type Value = $value;

            fn capacity(trace: &model::Trace) -> usize {
                let capacity: fn(&model::Trace) -> usize = $capacity;
                capacity(trace)
            }
        }
    };
}

pub(crate) use cached;

#[derive(Default)]
pub struct Caches(RefCell<HashMap<TypeId, Rc<dyn Any>>>);

impl Caches {
    pub fn of<C: Cached>(&self, trace: &Trace) -> Rc<Cache<C>> {
        let new = || Rc::new(Cache::<C> { entries: RefCell::default(), capacity: C::capacity(trace) }) as Rc<dyn Any>;
        let cache = self.0.borrow_mut().entry(TypeId::of::<C>()).or_insert_with(new).clone();
        cache.downcast().expect("each cache is stored under its own type")
    }
}

/// Work that is cancelled or fails leaves it empty, for whoever wants it next.
type Slot<V> = Rc<OnceCell<Rc<V>>>;

struct Entry<C: Cached> {
    key: C::Key,
    slot: Slot<C::Value>,
}

pub struct Cache<C: Cached> {
    /// The most recently used last. There are too few to be worth hashing their keys.
    entries: RefCell<Vec<Entry<C>>>,
    capacity: usize,
}

impl<C: Cached> Cache<C> {
    fn slot(&self, key: &C::Key) -> Slot<C::Value> {
        let mut entries = self.entries.borrow_mut();
        // Work that was cancelled must not evict results.
        entries.retain(|entry| entry.slot.get().is_some() || Rc::strong_count(&entry.slot) > 1);
        let entry = match entries.iter().position(|entry| entry.key == *key) {
            Some(index) => entries.remove(index),
            None => Entry { key: key.clone(), slot: Slot::default() },
        };
        if entries.len() >= self.capacity {
            entries.remove(0);
        }
        entries.push_mut(entry).slot.clone()
    }

    /// `compute` is awaited only if it is needed.
    pub async fn get(&self, key: &C::Key, compute: impl Future<Output = C::Value>) -> Rc<C::Value> {
        let Ok(value) = self.try_get(key, async { Ok::<_, Infallible>(compute.await) }).await;
        value
    }

    /// An error is not cached.
    pub async fn try_get<E>(
        &self,
        key: &C::Key,
        compute: impl Future<Output = Result<C::Value, E>>,
    ) -> Result<Rc<C::Value>, E> {
        // Boxed, since each future that wraps it would otherwise hold a copy on the stack.
        let compute = Box::pin(compute);
        self.slot(key).get_or_try_init(async { compute.await.map(Rc::new) }).await.cloned()
    }
}
