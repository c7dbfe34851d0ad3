//! Induction along links, as lemmas that name the address where a pattern first stops holding.
//!
//! Instances alone never get from "the links agree at each address" to "they reach the same
//! addresses". These lemmas are true of every finite heap, for a new variable each. The first is
//! the idempotent function of Itzhaky and others ("Modular reasoning about heap paths via
//! effectively propositional formulas", 2014), and the others are made in its image.

use invar_smt::{Op, Sort, Substitution, TermId, Terms};

use crate::binder::literals;
use crate::logic::{Logic, Meaning};
use crate::{BinderId, Field};

/// Something that a quantifier may say of each step along a link.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pattern {
    /// It reads the free link at all.
    Step(Field),
    /// Two free links hold the same.
    Agree(Field, Field),
    /// The second free link leads back along the first.
    Inverse(Field, Field),
    /// A formula relates the data at [`SOURCE`] to those at [`TARGET`], which follows it.
    Carried(Field, TermId),
}

pub(crate) type Witness = (Pattern, TermId, TermId, bool);

/// The numbers of the bound variables in a lemma.
const SOURCE: usize = 0;
const TARGET: usize = 1;
const WITNESS: usize = 2;
const OTHER: usize = 3;

/// The patterns that a quantifier may state, as far as its form shows.
pub(crate) fn patterns(logic: &mut Logic, id: BinderId) -> Vec<Pattern> {
    let binder = logic.binders[id].clone();
    let (mut links, mut free, mut patterns) = (Vec::new(), Vec::new(), Vec::new());
    for step in &binder.steps {
        if let Some(Meaning::Read(link)) = logic.meaning(step.term)
            && logic.is_link(link)
        {
            links.push((link, step.term, logic.terms.operands(step.term)[0]));
            for base in logic.bases(link) {
                if !free.contains(&base) {
                    free.push(base);
                }
            }
        }
    }
    for (position, &link) in free.iter().enumerate() {
        patterns.push(Pattern::Step(link));
        for &other in &free[..position] {
            let inverses = [Pattern::Inverse(link, other), Pattern::Inverse(other, link)];
            patterns
                .extend([Pattern::Agree(link.min(other), link.max(other))].iter().chain(&inverses));
        }
    }
    let (mut seen, mut comparisons) = (Vec::new(), Vec::new());
    literals(&logic.terms, binder.body, &mut |term, holds| {
        let is_new = !seen.contains(&(term, holds));
        seen.push((term, holds));
        let is_connective = logic.terms.is_connective(term);
        if is_new && !is_connective && !matches!(logic.terms.op(term), Op::Apply(_)) {
            comparisons.push((term, holds));
        }
        is_new && is_connective
    });
    let (source, target) = (logic.bound(SOURCE), logic.bound(TARGET));
    for (link, read, at) in links {
        let followers = binder.variables.iter().copied().filter(|&other| other != at).chain([read]);
        for (next, &(atom, holds)) in
            followers.flat_map(|it| comparisons.iter().map(move |c| (it, c)))
        {
            let mut renaming: Substitution = [(at, source), (next, target)].into_iter().collect();
            let renamed = renaming.apply(&mut logic.terms, atom);
            let has_only_these =
                logic.terms.variables(&[atom]).iter().all(|&variable| {
                    variable == at || variable == next || !logic.is_bound(variable)
                });
            if has_only_these && reads_both(logic, renamed, [source, target]) {
                patterns.push(Pattern::Carried(link, logic.terms.literal(renamed, holds)));
            }
        }
    }
    patterns
}

/// Whether a formula reads one field at both addresses.
fn reads_both(logic: &Logic, formula: TermId, [first, second]: [TermId; 2]) -> bool {
    let parts = logic.terms.subterms(&[formula]);
    let fields_at = |at: TermId| {
        let reads = parts.iter().filter(move |&&part| logic.terms.operands(part) == [at]);
        reads
            .filter(|&&part| logic.terms.sort(part) != Sort::Bool)
            .filter_map(|&it| logic.meaning(it))
    };
    fields_at(first).any(|field| fields_at(second).any(|other| other == field))
}

/// The lemma for the path from `from`. A step's is about the predecessor of `to` on that path. Unless
/// it `has_order`, one about two links only says that they pass the same addresses.
pub(crate) fn lemma(logic: &mut Logic, (pattern, from, to, has_order): Witness) -> TermId {
    let witness = logic.address();
    let [x, y, stop, z] = [SOURCE, TARGET, WITNESS, OTHER].map(|number| logic.bound(number));
    let (link, holds_up_to, holds_at_stop) = match pattern {
        Pattern::Step(link) => return predecessor(logic, link, from, to, witness),
        Pattern::Agree(link, other) => {
            let orders = [link, other].map(|link| logic.before(link, x, y, z));
            let prefixes = [link, other].map(|link| logic.before(link, x, y, stop));
            let (same, is_early) =
                (logic.terms.equal(orders[0], orders[1]), logic.terms.any(&prefixes));
            let same_order =
                if has_order { logic.for_all(z, same) } else { logic.terms.all(&prefixes) };
            let ends = [link, other].map(|link| logic.read(link, stop));
            (link, logic.terms.implies(is_early, same_order), logic.terms.equal(ends[0], ends[1]))
        }
        Pattern::Inverse(link, back) => {
            let (is_early, is_late) =
                (logic.before(link, x, y, stop), logic.before(back, stop, y, x));
            let (ahead, behind) = (logic.before(link, x, z, y), logic.before(back, stop, y, z));
            let is_inside = logic.before(link, x, z, stop);
            let mirrored = logic.terms.equal(ahead, behind);
            let mirrored = logic.terms.implies(is_inside, mirrored);
            let mirrored = if has_order { logic.for_all(z, mirrored) } else { Terms::TRUE };
            let parts =
                [logic.terms.equal(is_early, is_late), logic.terms.implies(is_early, mirrored)];
            let next = logic.read(link, stop);
            let returned = logic.read(back, next);
            (link, logic.terms.all(&parts), logic.terms.equal(returned, stop))
        }
        Pattern::Carried(link, relation) => {
            let is_inside = [logic.before(link, x, y, stop), logic.terms.not_equal(x, y)];
            let is_inside = logic.terms.all(&is_inside);
            let mut onward: Substitution = [(y, logic.read(link, stop))].into_iter().collect();
            let goes_on = onward.apply(&mut logic.terms, relation);
            (link, logic.terms.implies(is_inside, relation), goes_on)
        }
    };
    let next = logic.read(link, stop);
    let reasons =
        [logic.terms.not(holds_at_stop), logic.is_null(next), logic.before(link, x, next, stop)];
    let (is_real, has_null_source) = (logic.terms.not_equal(stop, logic.null()), logic.is_null(x));
    let parts = [
        logic.reaches(link, x, stop),
        logic.terms.or(is_real, has_null_source),
        logic.for_all(y, holds_up_to),
        logic.terms.any(&reasons),
    ];
    let general = logic.terms.all(&parts);
    [(x, from), (stop, witness)]
        .into_iter()
        .collect::<Substitution>()
        .apply(&mut logic.terms, general)
}

fn predecessor(
    logic: &mut Logic,
    link: Field,
    from: TermId,
    to: TermId,
    witness: TermId,
) -> TermId {
    let next = logic.read(link, witness);
    let is_later = [logic.reaches(link, from, to), logic.terms.not_equal(from, to)];
    let precedes = [
        logic.terms.equal(next, to),
        logic.terms.not_equal(witness, to),
        logic.before(link, from, witness, to),
    ];
    let (is_later, precedes) = (logic.terms.all(&is_later), logic.terms.all(&precedes));
    logic.terms.implies(is_later, precedes)
}
