//! Turns comparisons of if-then-else trees with constant leaves into Boolean formulas.
//!
//! The program counter of an unrolled state machine is such a tree, and has nothing to do with
//! arithmetic. After Kim, Somenzi and Jin, "Efficient term-ITE conversion for satisfiability modulo
//! theories", a comparison is decided at the leaves. Unlike there, a tree gets one table for all
//! comparisons, with the condition for each of its values, and the walk that builds it remembers
//! what the path has said about one earlier tree. A `switch` on that tree then costs one condition a
//! case, and its impossible cases vanish, so the table holds only reachable states.

use std::rc::Rc;

use invar_base::{HashMap, IndexMap, Int};
use invar_terms::{Op, Sort, Substitution, TermId, Terms};

/// The table entries that each term of the input pays for. Without a limit, a chain of trees that
/// each add one value would take quadratic space.
const CREDIT_PER_TERM: i64 = 8;
/// The most pairs of values for which a comparison of two trees is spelt out.
const MOST_PAIRS: usize = 1024;

/// The values of a tree, each with the condition for it. Exactly one of those holds.
type Table = Rc<[(TermId, TermId)]>;

#[derive(Clone)]
enum Kind {
    Other,
    /// An if-then-else whose leaves are all constants.
    Tree,
    Tabled(Table),
    /// An atom that holds for these entries of a tree's table.
    Test(TermId, Vec<bool>),
}

/// What is known on the way to a subtree.
#[derive(Clone)]
struct Path {
    guard: TermId,
    /// A tree with a table, and the entries that it may have.
    selection: Option<(TermId, Vec<bool>)>,
}

/// Remembers its results, so that formulas that share terms share their images.
#[derive(Default)]
pub(crate) struct Cases {
    kinds: HashMap<TermId, Kind>,
    images: Substitution,
    has_lifted: bool,
    credit: i64,
}

impl Cases {
    /// An equivalent formula.
    pub fn lift(&mut self, terms: &mut Terms, formula: TermId) -> TermId {
        let is_known = |term| terms.is_constant(term) || self.kinds.contains_key(&term);
        let order = terms.post_order(&[formula], &is_known);
        self.credit += CREDIT_PER_TERM * order.len() as i64;
        for term in order {
            let kind = match (terms.op(term), terms.operands(term)) {
                (Op::Ite, &[_, a, b]) if [a, b].iter().all(|&each| self.is_finite(terms, each)) => {
                    Kind::Tree
                }
                (Op::AtMost | Op::Equal, &[a, _]) if terms.sort(a) == Sort::Int => {
                    self.lift_atom(terms, term).unwrap_or(Kind::Other)
                }
                _ => Kind::Other,
            };
            self.kinds.insert(term, kind);
        }
        if self.has_lifted { self.images.apply(terms, formula) } else { formula }
    }

    fn is_finite(&self, terms: &Terms, term: TermId) -> bool {
        terms.sort(term) == Sort::Int
            && (terms.is_constant(term)
                || matches!(self.kinds.get(&term), Some(Kind::Tree | Kind::Tabled(_))))
    }

    fn lift_atom(&mut self, terms: &mut Terms, atom: TermId) -> Option<Kind> {
        let [left, right] = [0, 1].map(|index| terms.operands(atom)[index]);
        let first = terms.as_sum(left).and_then(|(_, mut monomials)| monomials.next());
        if !self.is_finite(terms, first.map_or(left, |(tree, _)| tree)) {
            return None;
        }
        let mut linear = terms.linear(left);
        linear.add(terms, &Int::NEG_ONE, right);
        if linear.monomials.len() > 2
            || !linear.monomials.iter().all(|term| self.is_finite(terms, term.0))
        {
            return None;
        }
        let is_equality = terms.op(atom) == Op::Equal;
        let (tree, factor) = linear.monomials.pop()?;
        let table = self.table(terms, tree)?;
        let scaled = |terms: &Terms, value: TermId, factor: &Int| {
            factor * terms.as_number(value).unwrap_or(&Int::ZERO)
        };
        let satisfying = |terms: &Terms, offset: &Int| -> Vec<bool> {
            let sums = table.iter().map(|&(value, _)| scaled(terms, value, &factor) + offset);
            sums.map(|sum| sum.is_zero() || !is_equality && sum < Int::ZERO).collect()
        };
        let (image, kind) = if let Some((other, other_factor)) = linear.monomials.pop() {
            let others = self
                .table(terms, other)
                .filter(|others| others.len() * table.len() <= MOST_PAIRS)?;
            let mut cases = Vec::new();
            for &(value, condition) in others.iter() {
                let allowed =
                    satisfying(terms, &(scaled(terms, value, &other_factor) + &linear.constant));
                let is_allowed = one_of(terms, &table, &allowed);
                cases.push(terms.and(condition, is_allowed));
            }
            (terms.any(&cases), Kind::Other)
        } else {
            let allowed = satisfying(terms, &linear.constant);
            (one_of(terms, &table, &allowed), Kind::Test(tree, allowed))
        };
        self.images.insert(atom, image);
        self.has_lifted = true;
        Some(kind)
    }

    fn known_table(&self, tree: TermId) -> Option<Table> {
        match self.kinds.get(&tree)? {
            Kind::Tabled(table) => Some(table.clone()),
            _ => None,
        }
    }

    /// The table of a tree, unless the credit is spent.
    fn table(&mut self, terms: &mut Terms, root: TermId) -> Option<Table> {
        if let Some(table) = self.known_table(root) {
            return Some(table);
        }
        // The subtrees without tables, users first.
        let (mut region, mut pending) = (Vec::new(), vec![root]);
        let mut arrivals: HashMap<TermId, Vec<Path>> = HashMap::default();
        while let Some(node) = pending.pop() {
            if self.credit <= 0 {
                return None;
            }
            if matches!(self.kinds.get(&node), Some(Kind::Tree))
                && arrivals.insert(node, Vec::new()).is_none()
            {
                self.credit -= 1;
                region.push(node.raw());
                pending.extend(&terms.operands(node)[1..]);
            }
        }
        region.sort_unstable();
        arrivals.insert(root, vec![Path { guard: Terms::TRUE, selection: None }]);
        let mut cases: IndexMap<TermId, Vec<TermId>> = IndexMap::default();
        for node in region.into_iter().rev().map(TermId::from_raw) {
            let Some(path) = self.merge(terms, arrivals.remove(&node)?) else { continue };
            for (index, holds) in [(1, true), (2, false)] {
                let (condition, branch) = (terms.operands(node)[0], terms.operands(node)[index]);
                let Some(path) = self.follow(terms, path.clone(), condition, holds) else {
                    continue;
                };
                match arrivals.get_mut(&branch) {
                    Some(paths) => paths.push(path),
                    None => self.reach_leaf(terms, branch, path, &mut cases),
                }
            }
        }
        let table: Table = cases.iter().map(|(&value, ways)| (value, terms.any(ways))).collect();
        self.kinds.insert(root, Kind::Tabled(table.clone()));
        Some(table)
    }

    fn merge(&self, terms: &mut Terms, mut paths: Vec<Path>) -> Option<Path> {
        if paths.len() <= 1 {
            return paths.pop();
        }
        let ways: Vec<TermId> = paths.iter().map(|path| self.condition(terms, path)).collect();
        Some(Path { guard: terms.any(&ways), selection: None })
    }

    /// The path on which a condition also has the given truth value, unless that is impossible.
    fn follow(
        &mut self,
        terms: &mut Terms,
        mut path: Path,
        condition: TermId,
        holds: bool,
    ) -> Option<Path> {
        if let Some(Kind::Test(tree, satisfying)) = self.kinds.get(&condition)
            && let (selector, allowed) =
                path.selection.get_or_insert_with(|| (*tree, vec![true; satisfying.len()]))
            && selector == tree
        {
            allowed
                .iter_mut()
                .zip(satisfying)
                .for_each(|(is_allowed, &does)| *is_allowed &= does == holds);
            return allowed.contains(&true).then_some(path);
        }
        let image = self.images.apply(terms, condition);
        let literal = terms.literal(image, holds);
        path.guard = terms.and(path.guard, literal);
        (path.guard != Terms::FALSE).then_some(path)
    }

    fn condition(&self, terms: &mut Terms, path: &Path) -> TermId {
        let selection = path.selection.as_ref();
        let Some((table, allowed)) =
            selection.and_then(|(tree, allowed)| Some((self.known_table(*tree)?, allowed)))
        else {
            return path.guard;
        };
        let is_allowed = one_of(terms, &table, allowed);
        terms.and(path.guard, is_allowed)
    }

    /// Adds the ways in which a path ends at a constant, or at a tree that has a table.
    fn reach_leaf(
        &mut self,
        terms: &mut Terms,
        leaf: TermId,
        path: Path,
        cases: &mut IndexMap<TermId, Vec<TermId>>,
    ) {
        let table = self.known_table(leaf).unwrap_or_else(|| Rc::new([(leaf, Terms::TRUE)]));
        let (guard, allowed) = match &path.selection {
            Some((selector, allowed)) if *selector == leaf => (path.guard, Some(allowed)),
            _ => (self.condition(terms, &path), None),
        };
        for (index, &(value, condition)) in table.iter().enumerate() {
            if allowed.is_none_or(|allowed| allowed[index]) {
                self.credit -= 1;
                let way = terms.and(guard, condition);
                if way != Terms::FALSE {
                    cases.entry(value).or_default().push(way);
                }
            }
        }
    }
}

/// The condition for the allowed entries of a table, through the others if those are fewer.
fn one_of(terms: &mut Terms, table: &Table, allowed: &[bool]) -> TermId {
    let count = allowed.iter().filter(|&&is_allowed| is_allowed).count();
    let is_direct = count < table.len() && (count <= 1 || 2 * count <= table.len());
    let entries = table.iter().zip(allowed).filter(|(_, is_allowed)| **is_allowed == is_direct);
    let conditions: Vec<TermId> = entries.map(|(entry, _)| entry.1).collect();
    let any = terms.any(&conditions);
    terms.literal(any, is_direct)
}
