//! Back and forward.

const MOST_STEPS: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct History<T> {
    steps: Vec<T>,
    /// How many of the steps lead up to the present one, itself included.
    taken: usize,
}

impl<T> Default for History<T> {
    fn default() -> Self {
        Self { steps: Vec::new(), taken: 0 }
    }
}

impl<T: PartialEq> History<T> {
    pub fn present(&self) -> Option<&T> {
        self.steps.get(self.taken.wrapping_sub(1))
    }

    /// A step that differs from the present one replaces all that lay ahead.
    pub fn record(&mut self, step: T) {
        if self.present() != Some(&step) {
            self.steps.truncate(self.taken);
            self.steps.drain(..self.taken.saturating_sub(MOST_STEPS));
            self.steps.push(step);
            self.taken = self.steps.len();
        }
    }

    pub fn can_go(&self, forward: bool) -> bool {
        if forward { self.taken < self.steps.len() } else { self.taken > 1 }
    }

    pub fn go(&mut self, forward: bool) -> Option<&T> {
        self.taken = self.can_go(forward).then(|| if forward { self.taken + 1 } else { self.taken - 1 })?;
        self.present()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_step_replaces_those_ahead() {
        let mut history = History::default();
        [1, 2, 2, 3].into_iter().for_each(|step| history.record(step));
        assert_eq!(
            [false, false, false, true].map(|forward| history.go(forward).copied()),
            [Some(2), Some(1), None, Some(2)]
        );
        history.record(4);
        assert_eq!([true, false].map(|forward| history.go(forward).copied()), [None, Some(2)]);
    }
}
