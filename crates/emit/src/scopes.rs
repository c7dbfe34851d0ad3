//! Puts each local's declaration in the narrowest block where it means the same.
//!
//! A declaration forgets the value each time that it runs. So it stands at the first mention only
//! if that gives the local a new value or life, and no jump passes it. Otherwise it moves out of
//! all loops, and a later start of a life becomes a statement that forgets the value.

use invar_base::{HashMap, HashSet, IndexMap, IndexSet};
use invar_ir::NodeId;

use crate::names::{SymbolId, mark, mentions};
use crate::tree::Item;

/// What is known of a function's locals. Parameters are not among them.
#[derive(Default)]
pub(crate) struct Locals {
    pub all: HashSet<SymbolId>,
    /// The objects that pointers may reach, with the nodes in which each lives if it ever ends.
    pub exposed: IndexMap<SymbolId, Option<Vec<NodeId>>>,
    /// Whether a check depends on when these end.
    pub lifetimes_matter: bool,
}

#[derive(Default)]
pub(crate) struct Outcome {
    /// Exposed objects that live longer in the text than in the graph.
    pub prolonged: IndexSet<SymbolId>,
    /// All that the text mentions.
    pub mentioned: IndexSet<SymbolId>,
}

/// Items are numbered as they are read.
#[derive(Clone, Copy)]
struct Point {
    block: usize,
    item: usize,
}

struct Block {
    /// The item that it is part of, and the outermost loop around it.
    owner: Option<Point>,
    outermost_loop: Option<Point>,
    depth: u32,
    end: usize,
}

/// The item that holds a local's first mention, in the innermost block that holds them all.
struct Extent {
    first: Point,
    /// The first mention, if it gives a new value or life.
    renewal: Option<usize>,
}

struct Survey<'a> {
    locals: &'a Locals,
    count: usize,
    blocks: Vec<Block>,
    extents: IndexMap<SymbolId, Extent>,
    labels: HashMap<NodeId, Point>,
    gotos: IndexMap<NodeId, (usize, usize)>,
    /// Each label and case that is jumped to, in order, with the first and last such jump.
    landings: Vec<(usize, usize, usize)>,
    outcome: Outcome,
}

/// `forget` gives the function that makes an object arbitrary.
pub(crate) fn declare(
    body: &mut Vec<Item>,
    locals: &Locals,
    forget: &mut dyn FnMut() -> String,
) -> Outcome {
    let mut survey = Survey {
        locals,
        count: 0,
        blocks: Vec::new(),
        extents: IndexMap::default(),
        labels: HashMap::default(),
        gotos: IndexMap::default(),
        landings: Vec::new(),
        outcome: Outcome::default(),
    };
    survey.block(body, None, None, 0);
    survey.finish();
    let mut places = HashMap::<usize, Vec<(SymbolId, bool)>>::default();
    for (&local, extent) in &survey.extents {
        if survey.outcome.mentioned.contains(&local) {
            let (item, is_at_renewal) = survey.place(local, extent);
            places.entry(item).or_default().push((local, is_at_renewal));
            if !is_at_renewal && locals.exposed.get(&local).is_some_and(Option::is_some) {
                survey.outcome.prolonged.insert(local);
            }
        }
    }
    survey.count = 0;
    survey.rewrite(body, &places, false, forget);
    survey.outcome
}

impl Survey<'_> {
    fn block(
        &mut self,
        items: &mut Vec<Item>,
        owner: Option<Point>,
        outermost_loop: Option<Point>,
        switch: usize,
    ) {
        let block = self.blocks.len();
        let depth = owner.map_or(0, |owner| self.blocks[owner.block].depth + 1);
        if self.locals.lifetimes_matter && depth < 100 {
            self.close_lifetimes(items);
        }
        self.blocks.push(Block { owner, outermost_loop, depth, end: 0 });
        for item in items {
            let point = Point { block, item: self.count };
            self.count += 1;
            match *item {
                Item::Assign { target, ref value, .. } => {
                    self.mention(target, point, mentions(value).all(|it| it != target));
                }
                Item::Begin { local, .. } => self.mention(local, point, true),
                Item::End(local) => self.mention(local, point, false),
                Item::Label(node) => drop(self.labels.insert(node, point)),
                Item::Case(_) => self.landings.push((point.item, switch, switch)),
                Item::Goto(node) => {
                    self.gotos.entry(node).or_insert((point.item, 0)).1 = point.item;
                }
                _ => {}
            }
            for symbol in item.texts().flat_map(|text| mentions(text)) {
                self.outcome.mentioned.insert(symbol);
                self.mention(symbol, point, false);
            }
            let repeated = outermost_loop.or(matches!(item, Item::Loop { .. }).then_some(point));
            let switch = if matches!(item, Item::Switch { .. }) { point.item } else { switch };
            item.blocks().for_each(|inner| self.block(inner, Some(point), repeated, switch));
        }
        self.blocks[block].end = self.count;
    }

    /// Puts braces round the lives of exposed objects that end before their block does.
    fn close_lifetimes(&mut self, items: &mut Vec<Item>) {
        let mut rest = std::mem::take(items).into_iter().peekable();
        let (mut starts, mut earliest) = (Vec::new(), None);
        while let Some(item) = rest.next() {
            match item {
                Item::Begin { local, .. } => starts.push((local, items.len())),
                Item::End(local) if self.locals.exposed.contains_key(&local) => {
                    let start = starts.iter().rposition(|it| it.0 == local);
                    earliest = earliest.into_iter().chain(start).min();
                    let next =
                        rest.peek().filter(|it| !it.is_jump() && !matches!(it, Item::End(_)));
                    if start.is_none() && next.is_some() {
                        self.outcome.prolonged.insert(local);
                    }
                }
                _ => {}
            }
            items.push(item);
            let is_over = |next: &Item| !matches!(next, Item::End(_));
            if rest.peek().is_some_and(is_over)
                && let Some(start) = earliest.take()
                && !matches!(rest.peek(), Some(Item::Goto(_) | Item::Break | Item::Continue))
            {
                let inner = items.split_off(starts[start].1);
                items.push(Item::Block(inner));
                starts.truncate(start);
            }
        }
    }

    fn mention(&mut self, local: SymbolId, mut point: Point, renews: bool) {
        if !self.locals.all.contains(&local) {
            return;
        }
        let renewal = renews.then_some(point.item);
        let first =
            &mut self.extents.entry(local).or_insert(Extent { first: point, renewal }).first;
        while first.block != point.block {
            let is_deeper = self.blocks[first.block].depth > self.blocks[point.block].depth;
            let inner = if is_deeper { &mut *first } else { &mut point };
            *inner = self.blocks[inner.block].owner.expect("all blocks are in the body");
        }
        first.item = first.item.min(point.item);
    }

    fn finish(&mut self) {
        for (node, &(first, last)) in &self.gotos {
            self.landings.push((self.labels[node].item, first, last));
        }
        self.landings.sort_unstable();
        for (&local, nodes) in &self.locals.exposed {
            for node in nodes.iter().flatten() {
                if let Some(&point) = self.labels.get(node) {
                    self.mention(local, point, false);
                }
            }
        }
    }

    /// The item before which a local is declared, and whether that gives it its value or life.
    fn place(&self, local: SymbolId, extent: &Extent) -> (usize, bool) {
        let Extent { mut first, renewal } = *extent;
        if let Some(None) = self.locals.exposed.get(&local) {
            while let Some(owner) = self.blocks[first.block].owner {
                first = owner;
            }
        }
        let (start, end) = (first.item, self.blocks[first.block].end);
        let later = &self.landings[self.landings.partition_point(|it| it.0 < start)..];
        let mut inside = later.iter().take_while(|it| it.0 < end);
        let is_passed = inside.any(|&(_, first, last)| first < start || last >= end);
        if renewal == Some(start) && !is_passed {
            (start, true)
        } else if is_passed || !self.gotos.is_empty() {
            (0, false)
        } else {
            (self.blocks[first.block].outermost_loop.map_or(start, |it| it.item), false)
        }
    }

    fn rewrite(
        &mut self,
        items: &mut Vec<Item>,
        places: &HashMap<usize, Vec<(SymbolId, bool)>>,
        may_repeat: bool,
        forget: &mut dyn FnMut() -> String,
    ) {
        let mut rest = std::mem::take(items).into_iter().peekable();
        while let Some(mut item) = rest.next() {
            let (number, mut is_declaration) = (self.count, false);
            self.count += 1;
            // The declaration that gives a value comes last, since the value may need the others.
            for wanted in [false, true] {
                for &(local, _) in
                    places.get(&number).into_iter().flatten().filter(|it| it.1 == wanted)
                {
                    items.push(Item::Declare { local, value: None });
                    is_declaration |= wanted;
                }
            }
            let repeats = may_repeat || matches!(item, Item::Loop { .. });
            item.blocks().for_each(|inner| self.rewrite(inner, places, repeats, forget));
            match (item, items.last_mut()) {
                (
                    Item::Assign { target, value: given, .. },
                    Some(Item::Declare { local, value }),
                ) if target == *local && value.is_none() => {
                    *value = Some(given);
                }
                (Item::Begin { local, matters }, _) => {
                    let is_fresh = !may_repeat
                        && self.gotos.is_empty()
                        && self.extents.get(&local).is_some_and(|it| it.renewal == Some(number));
                    let is_written = matches!(rest.peek(), Some(Item::Assign { target, .. }) if *target == local);
                    let is_used = self.outcome.mentioned.contains(&local);
                    if matters && is_used && !(is_declaration || is_fresh || is_written) {
                        items.push(Item::Do(format!("{}({})", forget(), mark(local))));
                    }
                }
                (Item::Label(node), _) if !self.gotos.contains_key(&node) => {}
                (Item::End(_), _) => {}
                (item, _) => items.push(item),
            }
        }
    }
}
