//! Runs passes, from cheap to precise, for as long as checks are open.

use std::cell::RefCell;
use std::rc::Rc;

use invar_base::Fuel;
use invar_ir::{AnalysedProof, Board, CheckId, Finding, Program, Proof};
use invar_report::{Domain, Iteration, Options};

use crate::iteration::{Analysis, Findings};
use crate::present::{self, Invariants};
use crate::rungs::{Ladder, Need, Rung};
use crate::semantics::Context;
use crate::settings::Settings;
use crate::structure::{self, Structure};
use crate::{Equipment, Numbers, evidence, ranking};

/// The fuel that looking at the program's shape costs, for each node or expression.
pub(crate) const PREPARATION: u64 = 30;
/// The fuel of the costliest pass that is run again for the sake of its invariants.
const COSTLIEST_SHOWN: u64 = 5_000_000;
/// In a program with more variables, a costly rung relates only those that open checks depend on.
const MOST_ALL_RELATED: usize = 60;

pub(crate) fn size(program: &Program) -> u64 {
    let nodes: usize = program.functions.iter().map(|function| function.nodes.len()).sum();
    (nodes + program.exprs.iter().len()) as u64
}

/// What all passes over one program share.
struct Climber<'a> {
    structure: Structure<'a>,
    options: &'a Options,
    equipment: Equipment,
    size: u64,
    fuel: &'a Fuel,
}

fn proves(findings: &Findings<Numbers>, check: CheckId) -> bool {
    findings.chaos.is_none() && findings.alarms[check].is_none()
}

impl<'a> Climber<'a> {
    fn new(
        program: &'a Program,
        options: &'a Options,
        equipment: Equipment,
        fuel: &'a Fuel,
    ) -> Self {
        let size = size(program);
        fuel.charge(PREPARATION * size);
        Self { structure: Structure::new(program), options, equipment, size, fuel }
    }

    fn context(&self, settings: Settings) -> Context<'_> {
        let settings = Settings { effort: settings.effort + 300 * self.size, ..settings };
        let mut cx = Context::new(&self.structure, settings);
        cx.tools = self.equipment.0;
        cx
    }

    /// One pass for some checks, which are in order. It is dropped when it is no longer wanted.
    async fn pass(
        &self,
        cx: &Context<'_>,
        rung: &Rung,
        asked: &[CheckId],
        is_wanted: &dyn Fn(&Findings<Numbers>) -> bool,
    ) -> Option<Findings<Numbers>> {
        // Hurrying ends all but pathological recursion well within this.
        let limit = cx.settings.effort * if cx.settings.keeps_states { 30 } else { 3 };
        let is_asked = |check| asked.binary_search(&check).is_ok();
        let top = rung.top(cx.program, self.options, self.equipment, &is_asked);
        let mut findings = Analysis::new(cx, None).run(top, self.fuel, limit, is_wanted).await?;
        if let Some(tools) = cx.tools.filter(|_| rung.settings.is_traced) {
            (tools.refute)(cx, &mut findings, asked, tools.oracle, self.fuel).await;
        }
        Some(findings)
    }

    /// What one pass knows, and the checks that it does not prove.
    async fn survey(&self, rung: &Rung, effort: u64) -> (Option<Invariants>, Vec<CheckId>) {
        let mut cx = self.context(Settings { keeps_states: true, ..rung.settings });
        cx.settings.effort = cx.settings.effort.min(effort);
        let mut checks: Vec<CheckId> = cx.program.checks.indices().collect();
        let found = self.pass(&cx, rung, &checks, &|_| true).await.filter(|it| it.chaos.is_none());
        checks.retain(|&check| found.as_ref().is_none_or(|found| !proves(found, check)));
        (found.map(|found| Invariants::new(&cx, Some(found.states))), checks)
    }
}

/// Posts proofs, and a reason and a rank for each check that it cannot prove. Sets `invariants`
/// after its first pass, and again if a later one has better ones to show. If the options name
/// domains, there is one pass, on their product.
pub async fn verify(
    program: &Program,
    options: &Options,
    equipment: Equipment,
    board: &Board,
    invariants: &RefCell<Option<Invariants>>,
    fuel: &Fuel,
) {
    let climber = Climber::new(program, options, equipment, fuel);
    fuel.burn(0).await;
    if !equipment.can_honour(options) {
        invariants.replace(Some(Invariants::new(&climber.context(Settings::first()), None)));
        return;
    }
    let mut unproved: Vec<CheckId> = program.checks.indices().collect();
    let (mut proved, mut need) = (Vec::new(), Need::Numbers);
    let (mut ladder, mut spent) = (Ladder::new(options, equipment), fuel.spent());
    for index in 0.. {
        let cost = fuel.spent() - std::mem::replace(&mut spent, fuel.spent());
        let Some(rung) = &ladder.climb(cost) else { return };
        let (is_first, settings) = (index == 0, rung.settings);
        unproved.retain(|&check| board.is_open(check));
        if !is_first && unproved.is_empty() {
            return;
        }
        if !is_first && !rung.suits(&climber.structure, need) {
            continue;
        }
        let mut cx = climber.context(settings);
        if rung.is_costly() && !is_first && program.variables.len() > MOST_ALL_RELATED {
            fuel.charge(5 * climber.size);
            let is_asked = |check| unproved.binary_search(&check).is_ok();
            cx.relevant = Some(structure::relevant_variables(program, &is_asked));
        }
        let goes_to_the_end = settings.keeps_states || rung.settings.is_traced;
        let is_wanted = |found: &Findings<Numbers>| {
            let is_hopeful = |&check: &CheckId| {
                board.is_open(check) && (goes_to_the_end || proves(found, check))
            };
            is_first || found.chaos.is_none() && unproved.iter().any(is_hopeful)
        };
        let findings = climber.pass(&cx, rung, &unproved, &is_wanted).await;
        unproved.retain(|&check| board.is_open(check));
        let (known, mut shown) = (proved.len(), None);
        if let Some(found) = &findings {
            proved.extend(unproved.iter().filter(|&&check| proves(found, check)));
            let alarms = unproved.iter().filter_map(|&check| found.alarms[check].as_ref());
            need = alarms.map(|alarm| Need::of(program, alarm)).max().unwrap_or(need);
        }
        // Showing a proof takes another pass. It goes first, as posting may end the verification.
        let explains =
            |found: &Findings<Numbers>, first| proved[first..].iter().all(|&it| proves(found, it));
        if !goes_to_the_end && proved.len() > known && cx.work() <= COSTLIEST_SHOWN {
            let cx = climber.context(Settings { keeps_states: true, ..settings });
            let is_wanted = |found: &_| explains(found, known) && cx.work() <= 3 * COSTLIEST_SHOWN;
            shown = climber.pass(&cx, rung, &unproved, &is_wanted).await.filter(is_wanted);
        }
        let before = cx.work();
        let judge = if options.domains.is_empty() { "invariants" } else { &rung.name };
        post(&cx, [&rung.name, judge], findings.as_ref(), &mut unproved, board, is_first);
        let shown = shown.or(findings.filter(|it| settings.keeps_states && it.chaos.is_none()));
        if is_first || shown.is_some() {
            let is_all = settings.keeps_states || shown.as_ref().is_some_and(|it| explains(it, 0));
            let earlier = invariants.take().filter(|_| !is_all);
            let latest = Invariants::new(&cx, shown.map(|found| found.states));
            invariants.replace(Some(latest.beside(earlier)));
        }
        fuel.burn(cx.work() - before + 5 * climber.size).await;
    }
}

/// `judge` is what a reason says cannot tell.
fn post(
    cx: &Context,
    [rung, judge]: [&str; 2],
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
        let proof = AnalysedProof { rung: rung.into(), ..evidence::proof(cx, findings) };
        let proof = Rc::new(Proof::Analysed(Box::new(proof)));
        board.post(Finding::Proved { safe, unreached, proof });
    }
    for &check in unproved.iter().filter(|_| cx.settings.keeps_states) {
        if let Some(alarm) = &findings.alarms[check] {
            let reason = present::reason(cx, judge, check, alarm);
            board.post(Finding::Undecided { check, reason });
            board.post(Finding::Ranked { check, rank: ranking::rank(cx, check, alarm) });
        }
    }
}

/// What one pass on the product of `domains` knows at every point, unless it found out nothing.
/// With none named it has a good relational product.
pub async fn analyse(
    program: &Program,
    domains: &[Domain],
    equipment: Equipment,
    fuel: &Fuel,
) -> Option<Invariants> {
    let rung = match domains {
        [] => Rung::all_round(equipment),
        _ => Rung::of_domains(domains, Iteration::default(), false),
    };
    Climber::new(program, &Options::default(), equipment, fuel).survey(&rung, u64::MAX).await.0
}

/// What each pass of [`verify`] would find with at most `effort`, and the checks that it would not
/// prove. Tests compare these with real executions.
pub async fn invariants_of_each_pass(
    program: &Program,
    options: &Options,
    equipment: Equipment,
    effort: u64,
    fuel: &Fuel,
) -> Vec<(Invariants, Vec<CheckId>)> {
    let (climber, mut passes) = (Climber::new(program, options, equipment, fuel), Vec::new());
    let mut ladder = Ladder::new(options, equipment);
    while let Some(rung) = ladder.climb(0) {
        let (invariants, unproved) = climber.survey(&rung, effort).await;
        let nothing = || Invariants::new(&climber.context(rung.settings), None);
        passes.push((invariants.unwrap_or_else(nothing), unproved));
    }
    passes
}
