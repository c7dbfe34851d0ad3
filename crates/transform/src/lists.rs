//! Many short lists in two allocations.

use std::ops::Index;

#[derive(Default)]
pub struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Puts each item into the list with its number, in their order.
    pub fn new(count: usize, pairs: &[(u32, T)]) -> Self {
        let mut starts = vec![0; count + 1];
        pairs.iter().for_each(|&(list, _)| starts[list as usize] += 1);
        (1..=count).for_each(|list| starts[list] += starts[list - 1]);
        let mut items: Vec<T> = pairs.iter().map(|pair| pair.1).collect();
        for &(list, item) in pairs.iter().rev() {
            starts[list as usize] -= 1;
            items[starts[list as usize] as usize] = item;
        }
        Self { starts, items }
    }
}

impl<T> Index<usize> for Lists<T> {
    type Output = [T];

    fn index(&self, list: usize) -> &[T] {
        &self.items[self.starts[list] as usize..self.starts[list + 1] as usize]
    }
}

impl Lists<u32> {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Of a graph's successors, its predecessors.
    pub fn reversed(&self) -> Self {
        let edges = |from: usize| self[from].iter().map(move |&to| (to, from as u32));
        Self::new(self.len(), &(0..self.len()).flat_map(edges).collect::<Vec<_>>())
    }
}
