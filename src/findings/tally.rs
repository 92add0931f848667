//! Small sums and rankings whose results do not depend on the order of a hash table.

use std::hash::Hash;

use foldhash::HashMap;
use store::InOrder;

/// Equal items keep their order.
pub fn largest_first<T>(items: Vec<T>, value: impl Fn(&T) -> f64) -> Vec<T> {
    let valued = items.into_iter().map(|item| (value(&item), item));
    valued.in_order_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, item)| item).collect()
}

/// A sum for each key.
pub struct Tally<K>(HashMap<K, f64>);

impl<K> Default for Tally<K> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<K: Copy + Ord + Hash> Tally<K> {
    pub fn add(&mut self, key: K, amount: f64) {
        *self.0.entry(key).or_default() += amount;
    }

    pub fn get(&self, key: K) -> f64 {
        self.0.get(&key).copied().unwrap_or(0.0)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (K, f64)> + Clone {
        self.0.iter().map(|(&key, &sum)| (key, sum))
    }

    pub fn largest(&self) -> Option<(K, f64)> {
        self.iter().max_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cmp(&a.0)))
    }

    /// The largest, if it has at least this share of `whole`.
    pub fn dominant(&self, share: f64, whole: f64) -> Option<K> {
        self.largest().filter(|&(_, sum)| sum > 0.0 && sum >= share * whole).map(|(key, _)| key)
    }

    pub fn total(&self) -> f64 {
        self.0.values().sum()
    }
}

impl<K: Copy + Ord + Hash> FromIterator<(K, f64)> for Tally<K> {
    fn from_iter<I: IntoIterator<Item = (K, f64)>>(amounts: I) -> Self {
        let mut tally = Self::default();
        amounts.into_iter().for_each(|(key, amount)| tally.add(key, amount));
        tally
    }
}
