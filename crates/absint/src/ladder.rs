//! Runs passes, from cheap to precise, for as long as checks are open.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use invar_base::Fuel;
use invar_ir::{Board, CheckId, Finding, Program, Proof};
use invar_report::{Domain, Fixpoint, Iteration};

use crate::iteration::{Analysis, Findings};
use crate::present::{self, Invariants, Recorder};
use crate::semantics::Context;
use crate::settings::Settings;
use crate::structure::Structure;
use crate::{Numbers, evidence};

/// The fuel that looking at the program's shape costs, for each node or expression.
const PREPARATION: u64 = 30;
/// The fuel of the costliest pass that is run again for the sake of its invariants.
const COSTLIEST_SHOWN: u64 = 5_000_000;

fn size(program: &Program) -> u64 {
    let nodes: usize = program.functions.iter().map(|function| function.nodes.len()).sum();
    (nodes + program.exprs.iter().len()) as u64
}

fn ladder(program: &Program, domains: &[Domain]) -> impl Iterator<Item = Settings> + use<> {
    let size = size(program);
    let rungs = Settings::ladder(domains.is_empty()).into_iter();
    rungs.map(move |settings| Settings { effort: settings.effort + 300 * size, ..settings })
}

async fn pass(
    cx: &Context<'_>,
    fuel: &Fuel,
    is_wanted: impl Fn(&Findings<Numbers>) -> bool,
) -> Option<Findings<Numbers>> {
    // Hurrying ends all but pathological recursion well within this.
    let limit = cx.settings.effort * if cx.settings.keeps_states { 30 } else { 3 };
    Analysis::new(cx, None).run(Numbers::light(cx.settings.relations), fuel, limit, is_wanted).await
}

/// Posts proofs, and reasons for the checks that it cannot prove. Sets `invariants` after its first
/// pass, and again if a later one has better ones to show. With no `domains` named it may also
/// relate variables.
pub async fn verify(
    program: &Program,
    domains: &[Domain],
    board: &Board,
    invariants: &RefCell<Option<Invariants>>,
    fuel: &Fuel,
) {
    fuel.burn(PREPARATION * size(program)).await;
    let structure = Structure::new(program);
    let mut unproved: Vec<CheckId> = program.checks.indices().collect();
    let mut proved: Vec<CheckId> = Vec::new();
    for settings in ladder(program, domains) {
        let is_first = invariants.borrow().is_none();
        let is_wanted = |findings: &Findings<Numbers>| {
            let is_hopeful = |&check: &CheckId| {
                board.is_open(check) && (settings.keeps_states || findings.alarms[check].is_none())
            };
            is_first || findings.chaos.is_none() && unproved.iter().any(is_hopeful)
        };
        if !is_first && !unproved.iter().any(|&check| board.is_open(check)) {
            return;
        }
        let cx = Context::new(&structure, settings);
        let findings = pass(&cx, fuel, is_wanted).await;
        unproved.retain(|&check| board.is_open(check));
        // Showing a proof takes another pass. It goes first, as posting may end the verification.
        let proves = |findings: &Findings<Numbers>, check: CheckId| {
            findings.chaos.is_none() && findings.alarms[check].is_none()
        };
        let news = findings
            .iter()
            .flat_map(|found| unproved.iter().copied().filter(|&check| proves(found, check)));
        let known = proved.len();
        proved.extend(news);
        let mut shown = None;
        if !settings.keeps_states && proved.len() > known && cx.work() <= COSTLIEST_SHOWN {
            let cx = Context::new(&structure, Settings { keeps_states: true, ..settings });
            let explains =
                |found: &Findings<Numbers>| proved.iter().all(|&check| proves(found, check));
            shown = pass(&cx, fuel, |found| explains(found) && cx.work() <= 3 * COSTLIEST_SHOWN)
                .await
                .filter(explains);
        }
        let before = cx.work();
        post(&cx, findings.as_ref(), &mut unproved, board, is_first);
        let shown =
            shown.or(findings.filter(|findings| settings.keeps_states && findings.chaos.is_none()));
        if is_first || shown.is_some() {
            invariants
                .replace(Some(Invariants::new(program, shown.map(|findings| findings.states))));
        }
        fuel.burn(cx.work() - before + 5 * size(program)).await;
    }
}

fn post(
    cx: &Context,
    findings: Option<&Findings<Numbers>>,
    unproved: &mut Vec<CheckId>,
    board: &Board,
    is_first: bool,
) {
    let give_up = |reason: String| {
        for &check in unproved.iter().filter(|_| is_first) {
            board.post(Finding::Undecided { check, reason: reason.clone() });
        }
    };
    let Some(findings) = findings else {
        return give_up(
            "the program's calls are too tangled for the analysis of its invariants".into(),
        );
    };
    if let Some(construct) = findings.chaos {
        return give_up(present::chaos_reason(cx.program, construct));
    }
    let proved = unproved.extract_if(.., |check| findings.alarms[*check].is_none());
    let (safe, unreached): (Vec<_>, Vec<_>) = proved.partition(|&check| findings.is_reached[check]);
    if !safe.is_empty() || !unreached.is_empty() {
        let proof = evidence::proof(cx, findings);
        board.post(Finding::Proved {
            safe,
            unreached,
            proof: Rc::new(Proof::Analysed(Box::new(proof))),
        });
    }
    for &check in unproved.iter().filter(|_| cx.settings.keeps_states) {
        if let Some(alarm) = &findings.alarms[check] {
            board.post(Finding::Undecided { check, reason: present::reason(cx, check, alarm) });
        }
    }
}

/// What each pass of [`verify`] would find with at most `effort`, and the checks that it would not
/// prove. Tests compare these with real executions.
pub async fn invariants_of_each_pass(
    program: &Program,
    effort: u64,
    fuel: &Fuel,
) -> Vec<(Invariants, Vec<CheckId>)> {
    let structure = Structure::new(program);
    let mut passes = Vec::new();
    for settings in ladder(program, &[]) {
        let cx = Context::new(
            &structure,
            Settings { keeps_states: true, effort: settings.effort.min(effort), ..settings },
        );
        let findings = pass(&cx, fuel, |_| true).await.filter(|findings| findings.chaos.is_none());
        let is_unproved = |&check: &CheckId| {
            findings.as_ref().is_none_or(|findings| findings.alarms[check].is_some())
        };
        let unproved = program.checks.indices().filter(is_unproved).collect();
        passes.push((Invariants::new(program, findings.map(|findings| findings.states)), unproved));
    }
    passes
}

/// The steps of one plain pass, which unrolls nothing. They are on intervals, the one domain that
/// `_domains` can name.
pub async fn record(
    program: &Program,
    _domains: &[Domain],
    iteration: Iteration,
    fuel: &Fuel,
) -> Fixpoint {
    fuel.burn(PREPARATION * size(program)).await;
    let structure = Structure::new(program);
    let cx =
        Context::new(&structure, Settings { effort: 50_000_000, ..Settings::plain(iteration, 0) });
    let is_truncated = Cell::new(false);
    let mut recorder = Recorder::new(program, &is_truncated);
    let analysis = Analysis::new(&cx, Some(&mut recorder));
    if analysis
        .run(Numbers::light(0), fuel, cx.settings.effort, |_| !is_truncated.get())
        .await
        .is_none()
    {
        is_truncated.set(true);
    }
    recorder.finish()
}
