//! What a precondition may imply of a member of a named cell, or of all cells in a gap.

use invar_base::Int;
use invar_ir::Scalar;
use invar_reach::{Logic, Op, Sort, TermId, Terms};

use super::skeleton::{Nature, Skeleton, member_of};
use crate::contracts::symbolic::Machine;

const MOST_CONSTANTS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// The value at this position of the skeleton.
    Cell(usize),
    /// The cells after that one, up to the next that is named.
    Gap(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    Null,
    /// It is the value at this position of the skeleton.
    Is(usize),
    Itself,
    /// It is what the backbone links to.
    Successor,
    /// It is the cell before, on the way from the value at this position.
    Predecessor(usize),
    AtLeast(i128),
    AtMost(i128),
    Not(i128),
    /// Of a gap: it has no cell.
    Empty,
}

pub struct Pattern {
    pub subject: Subject,
    pub member: usize,
    pub claim: Claim,
    pub formula: TermId,
}

/// The numbers that the precondition compares with.
fn constants(machine: &Machine) -> Vec<i128> {
    let (terms, mut constants) = (&machine.logic.terms, Vec::new());
    for part in terms.subterms(&machine.record.comparisons) {
        if let (Op::AtMost | Op::Equal, [_, bound]) = (terms.op(part), terms.operands(part)) {
            let bound = terms.as_number(*bound).and_then(|it| i64::try_from(it).ok());
            constants.extend(bound.map(i128::from).filter(|it| !constants.contains(it)));
        }
    }
    constants.truncate(MOST_CONSTANTS);
    constants
}

/// Those about the members that the precondition reads.
pub fn conjectures(machine: &mut Machine, skeleton: &Skeleton) -> Vec<Pattern> {
    let (constants, mut patterns) = (constants(machine), Vec::new());
    for (position, &(point, nature)) in skeleton.values.iter().enumerate() {
        let Nature::Cell(next) = nature else { continue };
        let kind = machine.kinds[point.kind].clone();
        let backbone = skeleton.backbones[point.kind].filter(|_| next.is_some());
        let link = backbone.map(|member| member_of(machine, point.kind, member));
        for (index, member) in kind.given.members.iter().enumerate() {
            if backbone == Some(index) || machine.roles.iter().all(|it| it.1 != kind.role(index)) {
                continue;
            }
            let (field, logic) = (member_of(machine, point.kind, index), &mut machine.logic);
            let mut claims = Vec::new();
            if member.ty == Scalar::Pointer {
                claims.push(Claim::Null);
                let targets = skeleton.values.iter().enumerate().filter(|(_, (target, nature))| {
                    Some(target.kind as u32) == member.target && *nature != Nature::Null
                });
                claims.extend(targets.map(|it| Claim::Is(it.0)));
            } else if member.ty.is_integer() && logic.sort(field) == Sort::Int {
                for &it in &constants {
                    claims.extend([
                        Claim::AtLeast(it),
                        Claim::AtLeast(it + 1),
                        Claim::AtMost(it),
                        Claim::Not(it),
                    ]);
                }
            }
            let cell = logic.bound(0);
            let mut add = |logic: &mut Logic, subject, claim, guard, holds| {
                let body = logic.terms.implies(guard, holds);
                patterns.push(Pattern {
                    subject,
                    member: index,
                    claim,
                    formula: logic.for_all(cell, body),
                });
            };
            for &claim in &claims {
                let value = logic.read(field, point.term);
                let holds = state(logic, skeleton, claim, value);
                add(logic, Subject::Cell(position), claim, Terms::TRUE, holds);
            }
            let Some((next, link)) = next.zip(link) else { continue };
            let (after, end) = (logic.read(link, point.term), skeleton.values[next].0.term);
            let parts = [logic.before(link, after, cell, end), logic.terms.not_equal(cell, end)];
            let (is_in_gap, value, gap) =
                (logic.terms.all(&parts), logic.read(field, cell), Subject::Gap(position));
            for claim in claims {
                let holds = state(logic, skeleton, claim, value);
                add(logic, gap, claim, is_in_gap, holds);
            }
            add(logic, gap, Claim::Empty, is_in_gap, Terms::FALSE);
            if member.target != Some(point.kind as u32) {
                continue;
            }
            let successor = logic.read(link, cell);
            let [is_itself, is_successor] =
                [cell, successor].map(|it| logic.terms.equal(value, it));
            add(logic, gap, Claim::Itself, is_in_gap, is_itself);
            add(logic, gap, Claim::Successor, is_in_gap, is_successor);
            let own = logic.read(field, point.term);
            let is_successor = logic.terms.equal(own, after);
            add(logic, Subject::Cell(position), Claim::Successor, Terms::TRUE, is_successor);

            let (is_first, back) =
                (logic.terms.equal(cell, point.term), logic.read(field, successor));
            let (is_on_way, leads_back) =
                (logic.terms.or(is_first, is_in_gap), logic.terms.equal(back, cell));
            for (subject, arrives) in [(gap, false), (Subject::Cell(next), true)] {
                let is_end = logic.terms.equal(successor, end);
                let parts = [is_on_way, logic.terms.literal(is_end, arrives)];
                let guard = logic.terms.all(&parts);
                if !arrives || matches!(skeleton.values[next].1, Nature::Cell(_)) {
                    add(logic, subject, Claim::Predecessor(position), guard, leads_back);
                }
            }
        }
    }
    patterns
}

/// A claim that is about a value alone.
fn state(logic: &mut Logic, skeleton: &Skeleton, claim: Claim, value: TermId) -> TermId {
    let (Claim::AtLeast(bound) | Claim::AtMost(bound) | Claim::Not(bound)) = claim else {
        let Claim::Is(position) = claim else { return logic.is_null(value) };
        return logic.terms.equal(value, skeleton.values[position].0.term);
    };
    let bound = logic.terms.int(Int::from(bound));
    match claim {
        Claim::AtLeast(_) => logic.terms.at_most(bound, value),
        Claim::AtMost(_) => logic.terms.at_most(value, bound),
        _ => logic.terms.not_equal(value, bound),
    }
}
