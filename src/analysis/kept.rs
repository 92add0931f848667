//! The last few results of some long work. Two requests that need the same one share the work.

use std::{
    any::Any,
    cell::{Cell, OnceCell, RefCell},
    convert::Infallible,
    rc::Rc,
};

use crate::store::YieldBudget;

pub struct Kept<K, V> {
    /// The most recently used last.
    slots: RefCell<Vec<(K, Rc<Slot<V>>)>>,
    most: usize,
}

struct Slot<V> {
    value: OnceCell<Rc<V>>,
    is_claimed: Cell<bool>,
}

/// Work that is given up or fails leaves the slot to whoever wants it next.
struct Claim<'a>(&'a Cell<bool>);

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.set(false);
    }
}

impl<K: PartialEq + Clone, V> Kept<K, V> {
    fn new(most: usize) -> Self {
        Self { slots: RefCell::default(), most }
    }

    fn slot(&self, key: &K) -> Rc<Slot<V>> {
        let mut slots = self.slots.borrow_mut();
        // Work that was given up must not push out results.
        slots.retain(|(_, slot)| slot.value.get().is_some() || Rc::strong_count(slot) > 1);
        let entry = match slots.iter().position(|(kept, _)| kept == key) {
            Some(place) => slots.remove(place),
            None => (key.clone(), Rc::new(Slot { value: OnceCell::new(), is_claimed: false.into() })),
        };
        if slots.len() >= self.most {
            slots.remove(0);
        }
        slots.push_mut(entry).1.clone()
    }

    /// For work that cannot fail.
    pub async fn surely(&self, key: &K, make: impl Future<Output = V>) -> Rc<V> {
        let Ok(value) = self.get(key, async { Ok::<_, Infallible>(make.await) }).await;
        value
    }

    /// `make` is awaited only if it is needed.
    pub async fn get<E>(&self, key: &K, make: impl Future<Output = Result<V, E>>) -> Result<Rc<V>, E> {
        let slot = self.slot(key);
        while slot.is_claimed.get() {
            YieldBudget::default().after(YieldBudget::STEPS).await;
        }
        if let Some(value) = slot.value.get() {
            return Ok(value.clone());
        }
        slot.is_claimed.set(true);
        let _claim = Claim(&slot.is_claimed);
        let value = Rc::new(make.await?);
        Ok(slot.value.get_or_init(|| value).clone())
    }
}

/// Results of every kind. As typed fields, they would draw the code of each into the first download.
#[derive(Default)]
pub struct Shelf(RefCell<Vec<Rc<dyn Any>>>);

impl Shelf {
    /// The last `most` results of one kind. The types of its key and its value tell it from other kinds.
    pub fn last<K: PartialEq + Clone + 'static, V: 'static>(&self, most: usize) -> Rc<Kept<K, V>> {
        let mut all = self.0.borrow_mut();
        all.iter().find_map(|any| any.clone().downcast().ok()).unwrap_or_else(|| {
            let kept = Rc::new(Kept::new(most));
            all.push(kept.clone());
            kept
        })
    }
}
