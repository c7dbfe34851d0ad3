//! A hash table whose entries leave in the reverse order of their arrival, as backtracking needs.

pub(super) type Key = [u32; 3];

const END: u32 = u32::MAX;

struct Entry {
    key: Key,
    value: u32,
    /// The next older entry of the same bucket.
    next: u32,
}

#[derive(Default)]
pub(super) struct Table {
    /// The newest entry of each bucket. The length is zero or a power of two.
    buckets: Vec<u32>,
    entries: Vec<Entry>,
}

impl Table {
    #[inline]
    fn bucket(&self, [first, second, third]: Key) -> usize {
        let mixed = (u64::from(second) << 32 | u64::from(third)) ^ u64::from(first) << 17;
        let mixed = (mixed ^ mixed >> 19).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> 32) as usize & self.buckets.len().wrapping_sub(1)
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<u32> {
        let mut index = *self.buckets.get(self.bucket(key))?;
        while let Some(entry) = self.entries.get(index as usize) {
            if entry.key == key {
                return Some(entry.value);
            }
            index = entry.next;
        }
        None
    }

    pub fn push(&mut self, key: Key, value: u32) {
        if 2 * self.entries.len() >= self.buckets.len() {
            self.buckets = vec![END; (4 * self.buckets.len()).max(64)];
            (0..self.entries.len()).for_each(|index| self.link(index));
        }
        self.entries.push(Entry { key, value, next: END });
        self.link(self.entries.len() - 1);
    }

    fn link(&mut self, index: usize) {
        let bucket = self.bucket(self.entries[index].key);
        self.entries[index].next = std::mem::replace(&mut self.buckets[bucket], index as u32);
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn truncate(&mut self, length: usize) {
        for index in (length..self.entries.len()).rev() {
            let bucket = self.bucket(self.entries[index].key);
            self.buckets[bucket] = self.entries[index].next;
        }
        self.entries.truncate(length);
    }
}
