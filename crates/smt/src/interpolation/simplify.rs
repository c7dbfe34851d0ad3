//! Rewrites an interpolant as a small equivalent formula.
//!
//! A formula that was read off a proof has the proof's shape, and repeats itself. Here each linear
//! form is a variable whose values are the stretches between the constants that it is compared to,
//! and each other atom is a Boolean one. A decision diagram over these is canonical, so it forgets
//! the atoms that do not matter. It is written back as the smallest of its prime covers, the covers
//! of its negation, and its own structure.

use invar_base::{HashMap, IndexMap, Int};
use invar_terms::{Op, Sort, TermId, Terms};

use super::clauses::choice;
use super::constraint::halves;
use super::diagram::{Diagram, FALSE, Node, TRUE};

const MOST_VARIABLES: usize = 128;
const MOST_CUBES: usize = 48;
/// The work that a diagram may take, for a start and for each connective.
const ALLOWANCE: (u64, u64) = (50_000, 400);

/// The smaller formula, and the work that it took.
pub(super) fn simplify(terms: &mut Terms, formula: TermId) -> (TermId, u64) {
    if !terms.is_connective(terms.polarity(formula).0) {
        return (formula, 1);
    }
    let mut axes = Axes::default();
    let order = axes.scan(terms, formula);
    let work = 20 * order.len() as u64;
    if axes.limits.len() > MOST_VARIABLES {
        return (formula, work);
    }
    let sizes = axes.limits.values().map(|limits| limits.len().max(1) + 1).collect();
    let mut diagram = Diagram::new(sizes, ALLOWANCE.0 + ALLOWANCE.1 * order.len() as u64);
    let mut candidates = Vec::new();
    if let Some(root) = axes.read(terms, &mut diagram, &order) {
        for holds in [true, false] {
            diagram.allowance = diagram.work + ALLOWANCE.0;
            candidates.extend(axes.write_cover(terms, &mut diagram, root, holds));
        }
        candidates.push(axes.write_structure(terms, &diagram, root));
    }
    candidates.push(formula);
    let smallest = candidates.into_iter().min_by_key(|&candidate| size(terms, candidate));
    (smallest.unwrap_or(formula), work + diagram.work)
}

/// The operands of all connectives, in which each distinct atom counts extra: it may become a
/// predicate.
fn size(terms: &Terms, formula: TermId) -> usize {
    let connectives = terms.post_order(&[formula], &|term| !terms.is_connective(term));
    let mut atoms: Vec<TermId> = Vec::new();
    let mut size = 0;
    for connective in connectives {
        let operands = terms.operands(connective);
        size += operands.len() - 1;
        atoms.extend(operands.iter().filter(|&&operand| !terms.is_connective(operand)));
    }
    atoms.sort_unstable();
    atoms.dedup();
    size + 4 * atoms.len()
}

#[derive(Default)]
struct Axes {
    /// For a form, its constants in order: value `k` is above constant `k - 1` and at most constant
    /// `k`. For another atom, none: value 0 is true.
    limits: IndexMap<TermId, Vec<Int>>,
}

impl Axes {
    /// Finds the variables. Returns the subformulas, each after those that it is made of.
    fn scan(&mut self, terms: &mut Terms, root: TermId) -> Vec<(TermId, Vec<TermId>)> {
        let mut order: IndexMap<TermId, Vec<TermId>> = IndexMap::default();
        let mut pending = vec![(root, None)];
        while let Some((formula, parts)) = pending.pop() {
            if let Some(parts) = parts {
                order.insert(formula, parts);
            } else if !order.contains_key(&formula) {
                let parts = match halves(terms, formula) {
                    Some(halves) if !halves.contains(&formula) => halves.to_vec(),
                    _ if terms.is_connective(formula) => terms.operands(formula).to_vec(),
                    _ => Vec::new(),
                };
                if parts.is_empty() && !terms.is_constant(formula) {
                    let (subject, limit) = subject(terms, formula);
                    let limits = self.limits.entry(subject).or_default();
                    if let Some(limit) = limit {
                        limits.insert(limits.partition_point(|other| other < limit), limit.clone());
                    }
                }
                pending.push((formula, Some(parts.clone())));
                pending.extend(parts.into_iter().rev().map(|part| (part, None)));
            }
        }
        order.into_iter().collect()
    }

    fn read(
        &self,
        terms: &mut Terms,
        diagram: &mut Diagram,
        order: &[(TermId, Vec<TermId>)],
    ) -> Option<Node> {
        let mut nodes: HashMap<TermId, Node> = HashMap::default();
        let mut node = FALSE;
        for (formula, parts) in order {
            node = if let Some(holds) = terms.as_bool(*formula) {
                Node::from(holds)
            } else if parts.is_empty() {
                let (subject, limit) = subject(terms, *formula);
                let (variable, _, limits) = self.limits.get_full(&subject)?;
                let last = limit.map_or(0, |limit| limits.partition_point(|other| other < limit));
                diagram.test(variable, &|value| value <= last, TRUE)
            } else if terms.op(*formula) == Op::Not {
                diagram.xor(nodes[&parts[0]], TRUE)?
            } else if let Some((condition, then, otherwise)) = choice(terms, *formula) {
                let otherwise = match nodes.get(&otherwise) {
                    Some(&known) => known,
                    None => diagram.xor(nodes[&then], TRUE)?,
                };
                let change = diagram.xor(nodes[&then], otherwise)?;
                let change = diagram.and(nodes[&condition], change)?;
                diagram.xor(otherwise, change)?
            } else {
                parts.iter().try_fold(TRUE, |all, part| diagram.and(all, nodes[part]))?
            };
            if diagram.work > diagram.allowance {
                return None;
            }
            nodes.insert(*formula, node);
        }
        Some(node)
    }

    /// The root as a disjunction of cubes if `holds`, and else as a conjunction of clauses.
    fn write_cover(
        &self,
        terms: &mut Terms,
        diagram: &mut Diagram,
        root: Node,
        holds: bool,
    ) -> Option<TermId> {
        let covered = diagram.xor(root, Node::from(!holds))?;
        let mut cubes = Vec::new();
        for cube in diagram.cover(covered, MOST_CUBES)? {
            let tests =
                cube.iter().enumerate().map(|(axis, values)| self.test(terms, axis, values));
            let tests: Vec<TermId> = tests.collect();
            cubes.push(terms.all(&tests));
        }
        let union = terms.any(&cubes);
        Some(terms.literal(union, holds))
    }

    fn write_structure(&self, terms: &mut Terms, diagram: &Diagram, root: Node) -> TermId {
        let mut formulas: HashMap<Node, TermId> = HashMap::default();
        formulas.extend([(FALSE, Terms::FALSE), (TRUE, Terms::TRUE)]);
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            if formulas.contains_key(&node) {
                continue;
            }
            let children = diagram.children(node);
            if let Some(&child) = children.iter().find(|child| !formulas.contains_key(child)) {
                pending.extend([node, child]);
                continue;
            }
            let mut cases = Vec::new();
            for (place, child) in children.iter().enumerate() {
                if *child != FALSE && !children[..place].contains(child) {
                    // Where the formula is true anyway, the case need not be excluded.
                    let values: Vec<bool> =
                        children.iter().map(|other| other == child || *other == TRUE).collect();
                    let test = self.test(terms, diagram.variable(node), &values);
                    cases.push(terms.and(test, formulas[child]));
                }
            }
            formulas.insert(node, terms.any(&cases));
        }
        formulas[&root]
    }

    /// That a variable has one of the values.
    fn test(&self, terms: &mut Terms, variable: usize, values: &[bool]) -> TermId {
        let (&subject, limits) = self.limits.get_index(variable).expect("it was scanned");
        if !values.contains(&false) {
            return Terms::TRUE;
        } else if terms.sort(subject) == Sort::Bool {
            return terms.literal(subject, values[0]);
        }
        // The stretches that are out and those that are in, and how many atoms each list has.
        let (mut stretches, mut atoms, mut start) = ([Vec::new(), Vec::new()], [0, 0], 0_usize);
        for run in values.chunk_by(|a, b| a == b) {
            let least = start.checked_sub(1).map(|below| terms.int(&limits[below] + Int::ONE));
            start += run.len();
            let most = limits.get(start - 1).map(|limit| terms.int(limit.clone()));
            let mut bounds = Vec::new();
            match (least, most) {
                (Some(only), _) if least == most => bounds.push(terms.equal(subject, only)),
                _ => {
                    bounds.extend(least.map(|least| terms.at_most(least, subject)));
                    bounds.extend(most.map(|most| terms.at_most(subject, most)));
                }
            }
            atoms[usize::from(run[0])] += bounds.len();
            stretches[usize::from(run[0])].push(terms.all(&bounds));
        }
        let holds = atoms[1] <= atoms[0];
        let union = terms.any(&stretches[usize::from(holds)]);
        terms.literal(union, holds)
    }
}

/// The form that an atom bounds, and the bound; or else the atom itself.
fn subject(terms: &Terms, atom: TermId) -> (TermId, Option<&Int>) {
    match terms.matches(atom, Op::AtMost) {
        Some([form, limit]) => (form, terms.as_number(limit)),
        None => (atom, None),
    }
}
