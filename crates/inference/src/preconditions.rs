//! Necessary preconditions: a call that breaks one is bound to fail (Cousot, Cousot, Fähndrich and
//! Logozzo, "Automatic inference of necessary preconditions", 2013).
//!
//! The paper goes backwards from each check. Here one walk forwards gives each check's conditions
//! and demand in terms of the state at the start, which comes to its conditional-path analysis.
//! Counted loops give its quantified preconditions. Unlike the paper's, a precondition never
//! excludes a call that may run for ever or end quietly before it gets to the check.

use invar_ir::{CheckId, CheckKind};

use crate::edit::{Offer, Part};
use crate::formula::{Formula, rejoin_all};
use crate::sum::{Atom, Sum};
use crate::validity;
use crate::walk::{Demand, Need, Rounds, State};
use crate::wording::Speaker;

const MOST_DEMANDS: usize = 200;
const MOST_CLAUSES: usize = 8;

struct Clause {
    /// The position of the first demand for it.
    when: usize,
    checks: Vec<CheckId>,
    conditions: Vec<Formula>,
    holds: Formula,
    rounds: Option<Rounds>,
}

pub fn offers(speaker: &Speaker, start: &State, is_open: &dyn Fn(CheckId) -> bool) -> Vec<Offer> {
    let walker = speaker.walker;
    let visits = &walker.log.borrow().demands;
    // What a frame asks for is no fault of the caller's.
    let matters = |&check: &CheckId| {
        is_open(check) && walker.program.checks[check].kind != CheckKind::Assigns
    };
    let is_wanted = |it: &&Demand| {
        it.rounds.len() <= 1
            && (matches!(it.need, Need::Valid { .. }) || it.checks.iter().any(matters))
    };
    let mut demands = rejoined(visits.iter().filter(is_wanted).take(MOST_DEMANDS).collect());
    for Demand { need, conditions, .. } in &mut demands {
        let is_null = |base| Formula::equal(&Sum::from(base), &0.into());
        if let Need::Valid { address, length, .. } = need
            && length.as_constant() > Some(0)
            && walker.atoms().base(address).is_some_and(|base| conditions.contains(&is_null(base)))
        {
            *need = Need::Holds(Formula::FALSE);
        }
    }
    let mut offers = validity::offers(speaker, start, (&demands, visits), is_open);

    let mut clauses: Vec<Clause> = Vec::new();
    // What holds of all rounds takes in the first one.
    let (of_all, of_one): (Vec<_>, Vec<_>) =
        demands.iter().enumerate().partition(|it| !it.1.rounds.is_empty());
    for mut clause in
        of_all.into_iter().chain(of_one).filter_map(|it| simplified(speaker, start, it))
    {
        let is_stronger = |first: &Clause, second: &Clause| {
            let facts = [&start.facts[..], &second.conditions].concat();
            let follows = |facts: &[Formula], goal| walker.prover.entails(facts, goal);
            match (&first.rounds, &second.rounds) {
                (Some(_), None) => second.checks.iter().all(|it| first.checks.contains(it)),
                (ours, theirs) => {
                    ours == theirs
                        && is_total(speaker, &first.holds)
                        && first.conditions.iter().all(|it| follows(&facts, it))
                        && follows(
                            &[facts, first.holds.clone().conjuncts()].concat(),
                            &second.holds,
                        )
                }
            }
        };
        if let Some(known) = clauses.iter_mut().find(|known| is_stronger(known, &clause)) {
            known.when = known.when.min(clause.when);
            known.checks.extend(clause.checks);
            continue;
        }
        let weaker: Vec<_> = clauses.extract_if(.., |known| is_stronger(&clause, known)).collect();
        clause.when = weaker.iter().map(|it| it.when).fold(clause.when, usize::min);
        clause.checks.extend(weaker.into_iter().flat_map(|it| it.checks));
        clauses.push(clause);
    }
    drop_implied(speaker, start, &mut clauses);
    let offer = |clause: Clause| {
        let program = walker.program;
        let claim = &program.checks[clause.checks[0]];
        let (line, _) = program.sources.files[claim.span.file].position(claim.span.start);
        let reason = match claim.function == walker.function {
            true => {
                format!("A call that breaks this is bound to fail, on line {line} at the latest.")
            }
            false => format!(
                "A call that breaks this is bound to fail, in `{}` at the latest.",
                program.functions[claim.function].name
            ),
        };
        let is_plain = clause.rounds.is_none()
            && clause.conditions.is_empty()
            && speaker.is_plain_c(&clause.holds);
        Some(Offer {
            parts: vec![Part::Requires(text(speaker, &clause)?)],
            is_plain,
            reason,
            checks: clause.checks,
        })
    };
    offers.extend(clauses.into_iter().filter_map(|it| Some((it.when, offer(it)?))));
    // In the order of the checks, each has a meaning wherever those before it hold.
    offers.sort_by_key(|it| it.0);
    offers.into_iter().take(MOST_CLAUSES).map(|it| it.1).collect()
}

/// A quotient does not stand in for the clause that gives it a meaning.
fn is_total(speaker: &Speaker, formula: &Formula) -> bool {
    let atoms = speaker.walker.atoms();
    formula.atoms().into_iter().all(|it| !matches!(*atoms.get(it).0, Atom::Binary(..)))
}

/// Drops each clause that several others imply together. Those that share an atom with it take over
/// its checks.
fn drop_implied(speaker: &Speaker, start: &State, clauses: &mut Vec<Clause>) {
    let as_fact = |clause: &Clause| {
        let ways = clause.conditions.iter().map(Formula::not).chain([clause.holds.clone()]);
        Some(Formula::any(ways)).filter(|it| clause.rounds.is_none() && is_total(speaker, it))
    };
    for at in (0..clauses.len()).rev() {
        let clause = clauses.remove(at);
        let mut facts = [&start.facts[..], &clause.conditions].concat();
        if let Some(Rounds { counter, least, greatest }) = &clause.rounds {
            let counter = &Sum::from(*counter);
            facts.extend([Formula::at_most(least, counter), Formula::at_most(counter, greatest)]);
        }
        let atoms: Vec<_> = (facts[start.facts.len()..].iter().chain([&clause.holds]))
            .flat_map(Formula::atoms)
            .collect();
        facts.extend(clauses.iter().filter_map(as_fact).flat_map(Formula::conjuncts));
        if !speaker.walker.prover.entails(&facts, &clause.holds) {
            clauses.insert(at, clause);
            continue;
        }
        let is_heir = |it: &&mut Clause| it.holds.atoms().iter().any(|atom| atoms.contains(atom));
        for heir in clauses.iter_mut().filter(is_heir) {
            heir.when = heir.when.min(clause.when);
            heir.checks.extend(&clause.checks);
        }
    }
}

/// Puts together the visits that ask for the same on both sides of a fork.
fn rejoined(mut visits: Vec<&Demand>) -> Vec<Demand> {
    let mut all = Vec::new();
    while let Some(&first) = visits.first() {
        let is_alike = |it: &mut &Demand| {
            (&it.need, &it.rounds, it.may_stop_early)
                == (&first.need, &first.rounds, first.may_stop_early)
        };
        let alike: Vec<_> = visits.extract_if(.., is_alike).collect();
        for conditions in rejoin_all(alike.iter().map(|it| it.conditions.clone()).collect()) {
            let covered =
                alike.iter().filter(|it| conditions.iter().all(|own| it.conditions.contains(own)));
            let mut checks: Vec<CheckId> = Vec::new();
            for &check in covered.flat_map(|it| &it.checks) {
                checks.extend((!checks.contains(&check)).then_some(check));
            }
            all.push(Demand { checks, conditions, ..first.clone() });
        }
    }
    all
}

fn with_counter<'a>(speaker: &Speaker<'a>, rounds: Option<&Rounds>) -> Speaker<'a> {
    let mut speaker = speaker.clone();
    let name = speaker.unused_name();
    speaker.names.extend(rounds.map(|it| (it.counter, name, None)));
    speaker
}

fn simplified(
    speaker: &Speaker,
    start: &State,
    (when, demand): (usize, &Demand),
) -> Option<Clause> {
    let Need::Holds(holds) = &demand.need else { return None };
    let (prover, rounds) = (&speaker.walker.prover, demand.rounds.first().cloned());
    let speaker = &with_counter(speaker, rounds.as_ref());
    let mut conditions = Formula::all(demand.conditions.iter().cloned()).conjuncts();
    let facts = [&start.facts[..], &conditions].concat();
    let parts = holds.clone().conjuncts().into_iter();
    let mut parts = Formula::all(parts.map(|it| prover.without_choices(&facts, it))).conjuncts();
    // What cannot hold where it is asked for says that no call may get there.
    if parts.iter().any(|it| prover.entails(&facts, &it.not())) {
        parts = vec![conditions.pop()?.not()];
    }
    parts.retain(|part| speaker.formula(part).is_some());
    let holds = Formula::all(parts);
    for at in (0..conditions.len()).rev() {
        let condition = conditions.remove(at);
        let facts = [&start.facts[..], &conditions].concat();
        let is_needless = prover.entails(&facts, &condition)
            || prover.entails(&[facts, condition.not().conjuncts()].concat(), &holds);
        if !is_needless {
            conditions.insert(at, condition);
        }
    }
    let is_of_round = |rounds: &Rounds| {
        let mut atoms = conditions.iter().chain([&holds]).flat_map(Formula::atoms);
        !demand.may_stop_early && atoms.any(|it| prover.atoms.mentions(it, rounds.counter))
    };
    let is_useful =
        rounds.as_ref().is_none_or(is_of_round) && !prover.entails(&start.facts, &holds);
    let clause = Clause { when, checks: demand.checks.clone(), conditions, holds, rounds };
    (is_useful && !clause.checks.is_empty() && text(speaker, &clause).is_some()).then_some(clause)
}

fn text(speaker: &Speaker, clause: &Clause) -> Option<String> {
    let speaker = with_counter(speaker, clause.rounds.as_ref());
    let (mut binder, mut premises) = (String::new(), Vec::new());
    if let Some(Rounds { counter, least, greatest }) = &clause.rounds {
        let name = speaker.sum(&(*counter).into())?;
        binder = format!("\\forall integer {name}; ");
        let end = match greatest.constant {
            ..0 => format!("< {}", speaker.sum(&greatest.shifted(1))?),
            _ => format!("<= {}", speaker.sum(greatest)?),
        };
        premises.push(format!("{} <= {name} {end}", speaker.sum(least)?));
    }
    Some(
        binder
            + &speaker.implication(
                premises,
                &clause.conditions,
                speaker.formula(&clause.holds)?,
            )?,
    )
}
