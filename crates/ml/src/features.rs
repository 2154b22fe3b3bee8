//! Sparse features, named by hash.

/// One feature of an item.
#[derive(Debug, Clone, Copy)]
pub struct Feature {
    /// A hash of its name.
    pub id: u32,
    /// How strongly the item has it.
    pub value: f32,
}

/// The items of one list, in one allocation.
#[derive(Debug, Clone, Default)]
pub struct Items {
    features: Vec<Feature>,
    /// Each item's class, and where its features start.
    starts: Vec<(u32, usize)>,
}

impl Items {
    /// Starts an item. A feature may weigh differently in each `class`.
    pub fn begin(&mut self, class: u64) {
        self.starts.push((class as u32, self.features.len()));
    }

    /// Gives the latest item the feature whose name has the well-mixed `hash`.
    #[inline]
    pub fn push(&mut self, hash: u64, value: f32) {
        self.features.push(Feature { id: (hash >> 32) as u32, value });
    }

    /// The same items, with what `change` makes of each feature.
    pub(crate) fn filter_map(&self, change: impl Fn(Feature) -> Option<Feature>) -> Self {
        let mut changed =
            Self { features: Vec::with_capacity(self.features.len()), starts: Vec::new() };
        for (class, features) in self.iter() {
            changed.starts.push((class, changed.features.len()));
            changed.features.extend(features.iter().copied().filter_map(&change));
        }
        changed
    }

    /// Each item's class and features.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &[Feature])> {
        let ends = self.starts.iter().skip(1).map(|&(_, start)| start).chain([self.features.len()]);
        self.starts
            .iter()
            .zip(ends)
            .map(|(&(class, start), end)| (class, &self.features[start..end]))
    }
}
