//! A map for the ids that a file gives out. Writers count them up from zero or one, so nearly all need no hashing.

use foldhash::HashMap;

pub struct DenseMap<V> {
    /// By key. It has at most a few places for each entry, whatever the keys are.
    low: Vec<Option<V>>,
    others: HashMap<u64, V>,
    len: usize,
}

impl<V> Default for DenseMap<V> {
    fn default() -> Self {
        Self { low: Vec::new(), others: HashMap::default(), len: 0 }
    }
}

impl<V> DenseMap<V> {
    #[inline(always)]
    pub fn get(&self, key: u64) -> Option<&V> {
        let low = usize::try_from(key).ok().and_then(|place| self.low.get(place)?.as_ref());
        low.or_else(|| self.other(key))
    }

    #[inline(never)]
    fn other(&self, key: u64) -> Option<&V> {
        self.others.get(&key)
    }

    /// Gives the value that it replaces.
    pub fn insert(&mut self, key: u64, value: V) -> Option<V> {
        let replaced = if key < 4 * self.len as u64 + 512 {
            self.low.resize_with(self.low.len().max(key as usize + 1), || None);
            self.low[key as usize].replace(value).or_else(|| self.others.remove(&key))
        } else {
            self.others.insert(key, value)
        };
        self.len += usize::from(replaced.is_none());
        replaced
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_hash_map() {
        let (mut rng, mut dense, mut plain) = (fastrand::Rng::with_seed(9), DenseMap::default(), HashMap::default());
        for value in 0..20_000 {
            let [key, sought] =
                [(); 2].map(|()| if rng.u8(..) == 0 { u64::MAX - rng.u64(..3) } else { rng.u64(..9000) });
            assert_eq!(dense.insert(key, value), plain.insert(key, value));
            assert_eq!(dense.get(sought), plain.get(&sought));
        }
        assert!(dense.low.len() > 8000 && !dense.others.is_empty());
    }
}
