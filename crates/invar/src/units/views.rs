//! The versions of a program that engines work on, and each unit's part of them.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use invar_base::{HashMap, IndexMap, IndexVec};
use invar_ir::{Check, CheckId, Duty, EntryId, FunctionId, Program};
use invar_report::{Options, Status, Suggestion};
use invar_transform::{
    Calls, Extract, Fingerprint, LineTable, Loops, Mode, Modular, checks_from, extract, modular,
};

use super::inference::{Inference, Strengthening};
use crate::portfolio::{Evidence, Findings, Role, Roster};

/// How many of a unit's callees are asked for inferred postconditions.
const MOST_PROMISES: usize = 8;

/// The program, and what all of its units share.
pub(crate) struct Whole {
    pub(crate) program: Rc<Program>,
    pub(crate) options: Rc<Options>,
    pub(crate) roster: Roster,
    /// From the most abstract to the original, which is not listed.
    abstractions: Vec<Rc<Abstraction>>,
    /// Whether the user wants to hear of each check.
    pub(crate) is_wanted: IndexVec<CheckId, bool>,
    lines: LineTable,
    /// What has been inferred and proved of the functions that callers have asked about.
    promises: RefCell<IndexMap<FunctionId, Option<Rc<Strengthening>>>>,
    /// The function that each stand-in is for.
    stood_for: HashMap<FunctionId, FunctionId>,
    /// The type invariants on offer, and the functions whose needs they were inferred for.
    pub(crate) type_invariants: RefCell<(Vec<String>, Vec<Suggestion>)>,
}

struct Abstraction {
    role: Role,
    modular: Rc<Modular>,
    /// Whether stand-ins also keep the postconditions that are inferred for their functions.
    is_inferred: bool,
    /// Whether each function is otherwise in the next version.
    differs: IndexVec<FunctionId, bool>,
    /// Whether there is a check that it cannot speak for, whatever is proved of it.
    is_partial: bool,
}

fn abstractions(program: &Program, options: &Options) -> Vec<Rc<Abstraction>> {
    let calls =
        if options.modular || options.as_written { Calls::Always } else { Calls::WherePossible };
    let has_contracts = program.functions.iter().any(|it| it.contract.is_some());
    let mut loops = program.functions.iter().flat_map(|function| &function.loops);
    let steps = match options.as_written {
        true => [Some((Role::Annotated, Loops::All)), None],
        false => [
            loops.any(|it| it.contract.is_some()).then_some((Role::Annotated, Loops::Annotated)),
            has_contracts.then_some((Role::Modular, Loops::Kept)),
        ],
    };
    let make = |(role, loops)| {
        let modular = modular(program, Mode { calls, loops });
        let mut differs = modular.cut.clone();
        for contract in program.functions.iter().filter_map(|it| it.contract.as_ref()) {
            differs[contract.stand_in] |= loops != Loops::Annotated;
        }
        let is_partial = program.checks.indices().any(|it| !modular.speaks_for(it, &[]));
        let (modular, is_inferred) = (Rc::new(modular), false);
        let is_needed = modular.differs();
        is_needed.then(|| Rc::new(Abstraction { role, modular, is_inferred, differs, is_partial }))
    };
    let mut all: Vec<_> = steps.into_iter().flatten().filter_map(make).collect();
    if let [first, .., last] | [first @ last] = &all[..]
        && last.role == Role::Modular
        && calls == Calls::WherePossible
    {
        all.push(Rc::new(Abstraction {
            role: Role::Annotated,
            modular: Rc::clone(&first.modular),
            is_inferred: true,
            differs: last.differs.clone(),
            is_partial: first.is_partial,
        }));
    }
    all
}

/// What some entries can run of one version, as a program of its own.
pub(crate) struct View {
    pub(crate) findings: Rc<Findings>,
    /// What the whole program calls each check that can fail here, and the way back.
    checks: IndexVec<CheckId, Option<CheckId>>,
    own: HashMap<CheckId, CheckId>,
    side_conditions: Vec<CheckId>,
    abstraction: Option<Rc<Abstraction>>,
    /// The next version that is different here.
    pub(crate) next: Option<usize>,
    fingerprint: OnceCell<Fingerprint>,
}

impl Whole {
    pub(crate) fn new(program: Program, options: &Options, roster: Roster) -> Self {
        let abstractions = abstractions(&program, options);
        let is_chosen = |name| options.functions.is_empty() || options.functions.contains(name);
        let checks = program.checks.iter();
        let is_wanted = checks.map(|check| {
            !check.duty.is_side_condition() && is_chosen(&program.functions[check.function].name)
        });
        let is_wanted = is_wanted.collect();
        let (lines, options) = (LineTable::new(&program.sources), Rc::new(options.clone()));
        let stood_for = (program.functions.iter_enumerated())
            .filter_map(|(id, function)| Some((function.contract.as_ref()?.stand_in, id)))
            .collect();
        let (program, (promises, type_invariants)) = (Rc::new(program), Default::default());
        Self {
            program,
            options,
            roster,
            abstractions,
            is_wanted,
            lines,
            promises,
            stood_for,
            type_invariants,
        }
    }

    /// The proofs of the inferred postconditions that views have been given.
    pub(crate) fn promise_proofs(&self) -> Vec<Rc<Findings>> {
        self.promises.borrow().values().flatten().map(|it| Rc::clone(&it.proof)).collect()
    }

    /// Nothing is inferred for a question of yes or no, or for an exercise in Hoare logic.
    pub(crate) fn inference(&self) -> Option<Inference> {
        self.roster
            .inference
            .filter(|_| self.options.property.is_none() && !self.options.as_written)
    }

    /// Adds inferred postconditions to the stand-ins of an extract. Tells whether there are any.
    fn strengthen(&self, extract: &mut Program, functions: &[FunctionId]) -> bool {
        let Some(inference) = self.inference() else { return false };
        let callees = (functions.iter())
            .filter_map(|&it| Some((*self.stood_for.get(&it)?, &self.program.functions[it])));
        let mut has_any = false;
        for (id, stand_in) in callees.take(MOST_PROMISES) {
            let infer = || (inference.strengthen)(&self.program, id, &self.options).map(Rc::new);
            let promise = self.promises.borrow_mut().entry(id).or_insert_with(infer).clone();
            let own = extract.functions.position(|it| {
                (&it.name, it.origin, it.span) == (&stand_in.name, stand_in.origin, stand_in.span)
            });
            if let Some((promise, own)) = promise.zip(own) {
                (promise.add)(extract, own);
                has_any = true;
            }
        }
        has_any
    }

    pub(crate) fn view(&self, entries: &[EntryId], version: usize) -> View {
        let abstraction = self.abstractions.get(version);
        let source = abstraction.map_or(&*self.program, |it| &it.modular.program);
        let is_all = entries.len() == source.entries.len() && self.abstractions.is_empty();
        let (program, functions, checks) = match is_all {
            true => {
                (Rc::clone(&self.program), Vec::new(), source.checks.indices().map(Some).collect())
            }
            false => {
                let Extract { mut program, functions, checks } = extract(source, entries);
                let is_inferred = abstraction.is_some_and(|it| it.is_inferred);
                if is_inferred && !self.strengthen(&mut program, &functions) {
                    return self.view(entries, version + 1);
                }
                (Rc::new(program), functions, checks)
            }
        };
        let differs =
            |it: &Rc<Abstraction>| functions.iter().any(|&id| it.differs.get(id) == Some(&true));
        let last = self.abstractions.iter().skip(version).position(differs).map(|at| version + at);
        let is_strict = self.options.modular || self.options.as_written;
        let role = match last {
            Some(last) => self.abstractions[last].role,
            // Where nothing had to be abstracted, there is nothing for the options to forbid.
            None if is_strict && abstraction.is_none() && version > 0 => Role::Refuting,
            None => Role::Original,
        };
        let findings = Rc::new(Findings::new(program, Rc::clone(&self.options), role));
        let is_asked = |id: CheckId| {
            self.is_wanted.get(id) == Some(&true) || source.checks[id].duty.is_side_condition()
        };
        for (own, _) in checks.iter_enumerated().filter(|it| !it.1.is_some_and(is_asked)) {
            findings.withdraw(own);
        }
        let is_side = |&own: &CheckId| findings.program.checks[own].duty.is_side_condition();
        View {
            side_conditions: checks
                .indices()
                .filter(|it| checks[*it].is_some() && is_side(it))
                .collect(),
            findings,
            own: checks.iter_enumerated().filter_map(|(own, &id)| Some((id?, own))).collect(),
            checks,
            abstraction: last.map(|last| Rc::clone(&self.abstractions[last])),
            next: last.map(|last| last + 1),
            fingerprint: OnceCell::new(),
        }
    }

    /// Whether some abstraction speaks for a check only on conditions, or not at all.
    pub(crate) fn rests_on_conditions(&self, check: CheckId) -> bool {
        let all = [Duty::FrameIsCovered, Duty::CallIsCovered];
        self.abstractions.iter().any(|it| !it.modular.speaks_for(check, &all))
    }

    /// The original program, only to be run.
    pub(crate) fn view_for_testing(&self, entries: &[EntryId]) -> View {
        let mut view = self.view(entries, self.abstractions.len());
        Rc::get_mut(&mut view.findings).expect("it is new").role = Role::Tested;
        view
    }
}

impl View {
    /// Each check that can fail here, as this view and as the whole program call it.
    pub(crate) fn checks(&self) -> impl Iterator<Item = (CheckId, CheckId)> + '_ {
        self.checks.iter_enumerated().filter_map(|(own, &whole)| Some((own, whole?)))
    }

    pub(crate) fn own(&self, check: CheckId) -> Option<CheckId> {
        self.own.get(&check).copied()
    }

    pub(crate) fn whole(&self, check: CheckId) -> Option<CheckId> {
        self.checks[check]
    }

    /// The conditions under which contracts may stand in for bodies, as far as they are not proved.
    pub(crate) fn open_conditions(&self) -> impl Iterator<Item = &Check> {
        let open = self.side_conditions.iter().filter(|&&own| !self.findings.is_answered(own));
        open.map(|&own| &self.findings.program.checks[own])
    }

    /// Whether a proof here holds of the original, while conditions with these duties are open.
    pub(crate) fn speaks_for(&self, check: CheckId, open: &[Duty]) -> bool {
        self.abstraction.as_ref().is_none_or(|it| it.modular.speaks_for(check, open))
    }

    /// Whether the entries' executions cannot fail a check, but where other entries answer for it.
    pub(crate) fn proves(&self, check: CheckId) -> bool {
        self.findings.role.proves()
            && self.own(check).is_none_or(|own| self.findings.status(own) == Status::Proved)
            && self.speaks_for(check, &Vec::from_iter(self.open_conditions().map(|it| it.duty)))
    }

    pub(crate) fn refutes(&self, check: CheckId) -> bool {
        self.own(check).is_some_and(|own| self.findings.status(own) == Status::Violated)
    }

    /// Whether other entries are known to answer for all the bodies that it leaves out.
    pub(crate) fn is_self_contained(&self) -> bool {
        self.abstraction.as_ref().is_none_or(|it| !it.is_partial)
            && self.open_conditions().next().is_none()
    }

    /// Whether the entries get to a check that it could not speak for, whatever were proved.
    pub(crate) fn leaves_out_too_much(&self, whole: &Whole, entries: &[EntryId]) -> bool {
        self.abstraction.as_ref().is_some_and(|it| it.is_partial)
            && checks_from(&whole.program, entries).iter().any(|&it| !self.speaks_for(it, &[]))
    }

    pub(crate) fn fingerprint(&self, whole: &Whole) -> &Fingerprint {
        self.fingerprint.get_or_init(|| Fingerprint::new(&self.findings.program, &whole.lines))
    }

    /// Takes over what was found out about an equal view.
    pub(crate) fn revive(&mut self, evidence: Rc<Evidence>) {
        Rc::get_mut(&mut self.findings).expect("no engine has started").evidence = evidence;
    }
}
