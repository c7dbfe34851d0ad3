//! Which variable to decide next: a move-to-front queue (VMTF) in focused mode, and exponential
//! scores (VSIDS) in stable mode, as in Biere and Fröhlich, "Evaluating CDCL variable scoring
//! schemes" (2015).
//!
//! Unlike there, a new variable starts last. A gate is made after its inputs, so a circuit that no
//! conflict has touched is evaluated by propagation, and none of its gates is guessed.

use crate::Var;

const ABSENT: u32 = u32::MAX;
/// Stamps grow upwards from here for bumped variables, and downwards for new ones.
const MIDDLE_STAMP: u32 = 1 << 30;
const SCORE_GROWTH: f64 = 1.0 / 0.93;
const SCORE_LIMIT: f64 = 1e150;

#[derive(Clone, Copy)]
struct Link {
    earlier: u32,
    later: u32,
    stamp: u32,
}

/// A ring through variable 0, whose stamp is 0. Stamps fall from front to back.
struct Queue {
    links: Vec<Link>,
    /// No variable in front of this one is open.
    cursor: u32,
    front_stamp: u32,
}

impl Queue {
    fn insert_after(&mut self, earlier: u32, var: u32, stamp: u32) {
        let later = self.links[earlier as usize].later;
        self.links[var as usize] = Link { earlier, later, stamp };
        self.links[earlier as usize].later = var;
        self.links[later as usize].earlier = var;
    }

    fn move_to_front(&mut self, var: u32) {
        let Link { earlier, later, .. } = self.links[var as usize];
        self.links[earlier as usize].later = later;
        self.links[later as usize].earlier = earlier;
        if self.cursor == var {
            self.cursor = later;
        }
        if self.front_stamp == u32::MAX {
            self.renumber();
        }
        self.front_stamp += 1;
        self.insert_after(0, var, self.front_stamp);
    }

    fn renumber(&mut self) {
        self.front_stamp = MIDDLE_STAMP;
        let mut var = self.links[0].earlier;
        while var != 0 {
            self.front_stamp += 1;
            self.links[var as usize].stamp = self.front_stamp;
            var = self.links[var as usize].earlier;
        }
    }
}

/// A binary heap of variables, highest score first and then lowest index.
#[derive(Default)]
struct Heap {
    scores: Vec<f64>,
    places: Vec<u32>,
    tree: Vec<u32>,
}

impl Heap {
    #[inline(always)]
    fn precedes(&self, one: u32, other: u32) -> bool {
        let (first, second) = (self.scores[one as usize], self.scores[other as usize]);
        first > second || (first == second && one < other)
    }

    #[inline(always)]
    fn put(&mut self, place: usize, var: u32) {
        self.tree[place] = var;
        self.places[var as usize] = place as u32;
    }

    fn sift_up(&mut self, mut place: usize, var: u32) {
        while place > 0 && self.precedes(var, self.tree[(place - 1) / 2]) {
            self.put(place, self.tree[(place - 1) / 2]);
            place = (place - 1) / 2;
        }
        self.put(place, var);
    }

    #[inline]
    fn insert(&mut self, var: u32) {
        if self.places[var as usize] == ABSENT {
            self.tree.push(var);
            self.sift_up(self.tree.len() - 1, var);
        }
    }

    /// Sinks the hole to a leaf and lets the last variable rise from there: it seldom rises far.
    fn pop(&mut self) {
        self.places[self.tree[0] as usize] = ABSENT;
        let Some(last) = self.tree.pop().filter(|_| !self.tree.is_empty()) else { return };
        let mut place = 0;
        while let Some(&left) = self.tree.get(2 * place + 1) {
            let right = self.tree.get(2 * place + 2);
            let child =
                2 * place + 1 + usize::from(right.is_some_and(|&right| self.precedes(right, left)));
            self.put(place, self.tree[child]);
            place = child;
        }
        self.sift_up(place, last);
    }
}

pub(crate) struct Order {
    queue: Queue,
    heap: Heap,
    increment: f64,
    is_stable: bool,
    keys: Vec<u64>,
}

impl Order {
    /// An order that holds only variable 0.
    pub fn new() -> Self {
        let links = vec![Link { earlier: 0, later: 0, stamp: 0 }];
        let queue = Queue { links, cursor: 0, front_stamp: MIDDLE_STAMP };
        Self { queue, heap: Heap::default(), increment: 1.0, is_stable: false, keys: Vec::new() }
    }

    pub fn is_stable(&self) -> bool {
        self.is_stable
    }

    pub fn add_variable(&mut self) {
        let (var, back) = (self.queue.links.len() as u32, self.queue.links[0]);
        self.queue.links.push(back);
        self.queue.insert_after(back.earlier, var, MIDDLE_STAMP - var);
        if self.is_stable {
            self.fit_heap();
        }
        self.reopen(Var::new(var as usize));
    }

    /// The heap is sized late, because most solvers never reach stable mode.
    fn fit_heap(&mut self) {
        self.heap.scores.resize(self.queue.links.len(), 0.0);
        self.heap.places.resize(self.queue.links.len(), ABSENT);
    }

    pub fn switch_mode(&mut self) {
        self.is_stable = !self.is_stable;
        self.queue.cursor = self.queue.links[0].later;
        if self.is_stable {
            self.fit_heap();
            (1..self.queue.links.len() as u32).for_each(|var| self.heap.insert(var));
        }
    }

    /// The variable may have to be decided again.
    #[inline(always)]
    pub fn reopen(&mut self, var: Var) {
        let queue = &mut self.queue;
        if self.is_stable {
            self.heap.insert(var.index() as u32);
        } else if queue.links[var.index()].stamp > queue.links[queue.cursor as usize].stamp {
            queue.cursor = var.index() as u32;
        }
    }

    /// Prefers these variables to all others. One that is unassigned must then be reopened.
    pub fn bump(&mut self, vars: &[Var]) {
        if !self.is_stable {
            let links = &self.queue.links;
            self.keys.clear();
            self.keys
                .extend(vars.iter().map(|var| key(links[var.index()].stamp, var.index() as u32)));
            self.keys.sort_unstable();
            for &key in self.keys.iter().filter(|&&key| key as u32 != 0) {
                self.queue.move_to_front(key as u32);
            }
            return;
        }
        for var in vars {
            self.heap.scores[var.index()] += self.increment;
            let place = self.heap.places[var.index()];
            if place != ABSENT {
                self.heap.sift_up(place as usize, var.index() as u32);
            }
        }
    }

    pub fn decay(&mut self) {
        if self.is_stable {
            self.increment *= SCORE_GROWTH;
        }
        if self.increment > SCORE_LIMIT {
            self.heap.scores.iter_mut().for_each(|score| *score /= SCORE_LIMIT);
            self.increment /= SCORE_LIMIT;
        }
    }

    /// The best open variable. It stays the best until it is assigned.
    #[inline]
    pub fn best(&mut self, work: &mut u64, is_open: impl Fn(Var) -> bool) -> Option<Var> {
        if self.is_stable {
            loop {
                let var = Var::new(*self.heap.tree.first()? as usize);
                if is_open(var) {
                    return Some(var);
                }
                self.heap.pop();
                *work += 6;
            }
        }
        let mut skipped = 0;
        let mut cursor = self.queue.cursor;
        while cursor != 0 && !is_open(Var::new(cursor as usize)) {
            cursor = self.queue.links[cursor as usize].later;
            skipped += 1;
        }
        self.queue.cursor = cursor;
        *work += skipped / 2;
        (cursor != 0).then_some(Var::new(cursor as usize))
    }

    pub fn prefers(&self, one: Var, other: Var) -> bool {
        if self.is_stable {
            self.heap.precedes(one.index() as u32, other.index() as u32)
        } else {
            self.queue.links[one.index()].stamp > self.queue.links[other.index()].stamp
        }
    }
}

/// Packs an item under its rank, so that every sort in this crate is a sort of distinct `u64`s.
#[inline(always)]
pub(crate) fn key(rank: u32, item: u32) -> u64 {
    u64::from(rank) << 32 | u64::from(item)
}
