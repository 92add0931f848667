//! Small sums and rankings whose results do not depend on the order of a hash table.

use std::hash::Hash;

use foldhash::HashMap;

fn order_of(values: Vec<f64>) -> Vec<usize> {
    let mut order: Vec<_> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    order
}

/// Equal items keep their order. All types share one sort, which keeps the download small.
pub fn largest_first<T>(items: Vec<T>, value: impl Fn(&T) -> f64) -> Vec<T> {
    let order = order_of(items.iter().map(value).collect());
    let mut items: Vec<_> = items.into_iter().map(Some).collect();
    order.into_iter().filter_map(|index| items[index].take()).collect()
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
