//! The store of terms, sorts and symbols.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use invar_base::{IndexSet, IndexVec, Int};
use rustc_hash::FxBuildHasher;

use crate::*;

#[derive(Clone, Debug)]
pub struct Terms {
    nodes: IndexVec<TermId, Node>,
    operands: Vec<TermId>,
    table: HashTable<TermId>,
    numbers: IndexSet<Int>,
    symbols: IndexVec<Symbol, Declaration>,
    array_sorts: IndexVec<ArraySort, (Sort, Sort)>,
    sort_names: IndexVec<NamedSort, String>,
    work: u64,
    pub(crate) effort: rewrite::Effort,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    op: Op,
    sort: Sort,
    start: u32,
    end: u32,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    /// For display only: two symbols may have one name.
    pub name: String,
    pub parameters: Vec<Sort>,
    pub result: Sort,
}

impl Default for Terms {
    fn default() -> Self {
        Self::new()
    }
}

impl Terms {
    pub const FALSE: TermId = TermId::from_raw_unchecked(0);
    pub const TRUE: TermId = TermId::from_raw_unchecked(1);

    pub fn new() -> Self {
        let mut terms = Self {
            nodes: IndexVec::new(),
            operands: Vec::new(),
            table: HashTable::new(),
            numbers: IndexSet::default(),
            symbols: IndexVec::new(),
            array_sorts: IndexVec::new(),
            sort_names: IndexVec::new(),
            work: 0,
            effort: rewrite::Effort::default(),
        };
        terms.intern(Op::Bool(false), Sort::Bool, &[]);
        terms.intern(Op::Bool(true), Sort::Bool, &[]);
        terms
    }

    /// How many terms there are.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// The fuel that building terms has cost since this was last asked.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work)
    }

    pub(crate) fn charge(&mut self, steps: usize) {
        self.work += steps as u64;
    }

    #[inline]
    pub fn op(&self, term: TermId) -> Op {
        self.nodes[term].op
    }

    #[inline]
    pub fn sort(&self, term: TermId) -> Sort {
        self.nodes[term].sort
    }

    #[inline]
    pub fn operands(&self, term: TermId) -> &[TermId] {
        self.nodes[term].operands(&self.operands)
    }

    /// The operands, copied, if the term has this operator and this many.
    #[inline]
    pub fn matches<const N: usize>(&self, term: TermId, op: Op) -> Option<[TermId; N]> {
        if self.op(term) == op { self.operands(term).try_into().ok() } else { None }
    }

    /// The width of a term that is a bit-vector.
    pub fn width(&self, term: TermId) -> u32 {
        let Sort::Bits(width) = self.sort(term) else { unreachable!("not a bit-vector") };
        width
    }

    pub fn is_constant(&self, term: TermId) -> bool {
        matches!(self.op(term), Op::Bool(_) | Op::Number(_))
    }

    pub fn as_bool(&self, term: TermId) -> Option<bool> {
        (term <= Self::TRUE).then_some(term == Self::TRUE)
    }

    #[inline]
    pub fn as_number(&self, term: TermId) -> Option<&Int> {
        let Op::Number(number) = self.op(term) else { return None };
        Some(&self.numbers[number.index()])
    }

    /// The symbol of a term that is one with no parameters.
    pub fn as_variable(&self, term: TermId) -> Option<Symbol> {
        let Op::Apply(symbol) = self.op(term) else { return None };
        self.operands(term).is_empty().then_some(symbol)
    }

    pub fn bool(value: bool) -> TermId {
        if value { Self::TRUE } else { Self::FALSE }
    }

    pub fn int(&mut self, value: impl Into<Int>) -> TermId {
        self.number(Sort::Int, value.into())
    }

    /// The bit-vector that is congruent to `value`.
    pub fn bits(&mut self, width: u32, value: impl Into<Int>) -> TermId {
        self.number(Sort::Bits(width), value.into())
    }

    /// A constant integer, bit-vector (which wraps) or element of a named sort.
    pub fn number(&mut self, sort: Sort, value: Int) -> TermId {
        let (number, _) = self.numbers.insert_full(wrap(sort, value));
        self.intern(Op::Number(NumberId::new(number)), sort, &[])
    }

    /// A new symbol, whatever its name.
    pub fn declare(&mut self, name: &str, parameters: &[Sort], result: Sort) -> Symbol {
        self.symbols.push(Declaration { name: name.into(), parameters: parameters.into(), result })
    }

    pub fn declaration(&self, symbol: Symbol) -> &Declaration {
        &self.symbols[symbol]
    }

    /// A new variable, whatever its name.
    pub fn variable(&mut self, name: &str, sort: Sort) -> TermId {
        let symbol = self.declare(name, &[], sort);
        self.apply(symbol, &[])
    }

    pub fn apply(&mut self, symbol: Symbol, arguments: &[TermId]) -> TermId {
        let Declaration { parameters, result, .. } = &self.symbols[symbol];
        debug_assert!(arguments.iter().map(|&each| self.sort(each)).eq(parameters.iter().copied()));
        self.intern(Op::Apply(symbol), *result, arguments)
    }

    pub fn array_sort(&mut self, index: Sort, element: Sort) -> Sort {
        let known = self.array_sorts.position(|parts| *parts == (index, element));
        Sort::Array(known.unwrap_or_else(|| self.array_sorts.push((index, element))))
    }

    /// Whether any sort of arrays has been made.
    pub fn has_arrays(&self) -> bool {
        !self.array_sorts.is_empty()
    }

    /// The index and element sorts of a sort that is an array's.
    pub fn array_parts(&self, sort: Sort) -> (Sort, Sort) {
        let Sort::Array(array) = sort else { unreachable!("not an array") };
        self.array_sorts[array]
    }

    /// A new sort, whatever its name.
    pub fn declare_sort(&mut self, name: &str) -> Sort {
        Sort::Named(self.sort_names.push(name.into()))
    }

    pub fn sort_name(&self, sort: NamedSort) -> &str {
        &self.sort_names[sort]
    }

    /// The term with exactly these parts, which the caller has put into normal form.
    pub(crate) fn intern(&mut self, op: Op, sort: Sort, operands: &[TermId]) -> TermId {
        const COST: usize = 6;
        self.charge(COST + operands.len());
        let Self { nodes, operands: pool, table, .. } = self;
        let hash = FxBuildHasher.hash_one((op, sort, operands));
        let is_it =
            |node: &Node| node.op == op && node.sort == sort && node.operands(pool) == operands;
        if let Some(&known) = table.find(hash, |&term| is_it(&nodes[term])) {
            return known;
        }
        let start = pool.len() as u32;
        pool.extend_from_slice(operands);
        let term = nodes.push(Node { op, sort, start, end: pool.len() as u32 });
        table.insert_unique(hash, term, |&term| {
            let node = &nodes[term];
            FxBuildHasher.hash_one((node.op, node.sort, node.operands(pool)))
        });
        term
    }
}

impl Node {
    #[inline]
    fn operands<'a>(&self, pool: &'a [TermId]) -> &'a [TermId] {
        &pool[self.start as usize..self.end as usize]
    }
}
