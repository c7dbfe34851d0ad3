//! Type invariants: linear facts about a struct's members that some function needs and that all
//! keep (after Bouaziz, Logozzo and Fähndrich, "Inference of necessary field conditions with
//! abstract interpretation", 2012).
//!
//! The candidates are what checks demand and what conditions test. They are weakened until every
//! function that gets or returns the struct keeps all that are left.

use invar_ir::*;
use invar_report::{Suggestion, SuggestionKind};

use crate::edit::{is_word, point, words};
use crate::formula::Formula;
use crate::sum::{Atom, AtomId, Sum};
use crate::walk::{Need, Return, State, Walker};
use crate::wording::{Point, Speaker};

const MOST_TYPES: usize = 8;
const MOST_CLIENTS: usize = 24;
const MOST_CANDIDATES: usize = 24;
/// The fuel for all of them.
const BUDGET: u64 = 2_000_000;

/// A struct's name and members, if the type is one or points to one.
fn record(program: &Program, id: TypeId) -> Option<(&str, TypeId)> {
    let types = &program.symbols.types;
    let id = if let Shape::Pointer(target) = types[id].shape { target } else { id };
    let is_struct = matches!(types[id].shape, Shape::Record { is_union: false, .. });
    is_struct.then(|| (types[id].name.trim_start_matches("const "), id))
}

fn record_of(program: &Program, place: Place) -> Option<(&str, TypeId)> {
    record(program, program.declaration(place)?.c_type)
}

/// The type invariants on offer for the structs that these functions get.
pub fn type_invariants(program: &Program, functions: &[&str]) -> Vec<Suggestion> {
    let (mut seen, mut all, mut spent) = (Vec::new(), Vec::new(), 0);
    for (id, function) in program.functions.iter_enumerated() {
        let is_asked =
            function.origin == Origin::User && functions.contains(&function.name.as_str());
        for &parameter in function.parameters.iter().filter(|_| is_asked) {
            let Some((name, c_type)) = record_of(program, Place::Variable(parameter)) else {
                continue;
            };
            if seen.len() < MOST_TYPES && !seen.contains(&name) {
                seen.push(name);
                let walker = &Walker::new(program, id);
                let subject = walker.entry_value(parameter);
                let mut study = Study { walker, name, c_type, subject, spent };
                all.extend(study.suggestion());
                spent = study.spent;
            }
        }
    }
    all
}

struct Study<'a> {
    walker: &'a Walker<'a>,
    name: &'a str,
    c_type: TypeId,
    /// The candidates speak of the struct at this address, at the start of a call.
    subject: Sum,
    spent: u64,
}

impl Study<'_> {
    fn is_ours(&self, place: Place) -> bool {
        record_of(self.walker.program, place).is_some_and(|it| it.0 == self.name)
    }

    /// Whether a function has a struct of the type in hand, and returns something that may be one.
    fn may_return_one(&self, function: &Function) -> bool {
        let program = self.walker.program;
        let mut places = (function.locals.iter().map(|&it| Place::Variable(it)))
            .chain(function.objects.iter().map(|&it| Place::Object(it)));
        let is_hidden = |&it: &VarId| program.variables[it].declaration.is_none();
        (function.result == Some(Scalar::Pointer) || function.parameters.iter().any(is_hidden))
            && places.any(|place| self.is_ours(place))
    }

    /// The offset and access of an integer member of the subject.
    fn member(&self, atom: AtomId) -> Option<(u64, Access)> {
        let Atom::Load(ref address, access, None) = *self.walker.atoms().get(atom).0 else {
            return None;
        };
        let offset = u64::try_from((address - &self.subject).as_constant()?).ok()?;
        let size = self.walker.program.symbols.types[self.c_type].size?;
        (offset < size && access.ty.is_integer()).then_some((offset, access))
    }

    fn said_of(&self, candidate: &Formula, address: &Sum, state: &State) -> Formula {
        let load = |atom| {
            let (offset, access) = self.member(atom)?;
            Some((atom, self.walker.load(state, &address.shifted(offset.into()), access)))
        };
        candidate.with(&Vec::from_iter(candidate.atoms().into_iter().filter_map(load)))
    }

    /// Calls a function on structs of which `assumed` holds. Gives each struct that it hands back.
    fn run(&mut self, id: FunctionId, assumed: &[Formula]) -> Option<Vec<(Sum, State)>> {
        let (walker, mut state) = (self.walker, State::default());
        let function = &walker.program.functions[id];
        let (mut arguments, mut structs) = (Vec::new(), Vec::new());
        for &parameter in &function.parameters {
            let is_ours = self.is_ours(Place::Variable(parameter));
            let value = if is_ours && structs.is_empty() {
                self.subject.clone()
            } else {
                walker.entry_value(parameter)
            };
            for candidate in assumed.iter().filter(|_| is_ours) {
                state.learn(self.said_of(candidate, &value, &State::default()));
            }
            let is_hidden = walker.program.variables[parameter].declaration.is_none();
            structs.extend(
                (is_ours || is_hidden && self.may_return_one(function)).then(|| value.clone()),
            );
            arguments.push(value);
        }
        self.spent += walker.prover.cost.take();
        let returns = (self.spent < BUDGET).then(|| walker.call(id, &arguments, state))??;
        let mut handed = Vec::new();
        for Return { state, result } in returns {
            let is_ours =
                |it: &Sum| walker.atoms().base(it).is_some() && self.may_return_one(function);
            let all = structs.iter().cloned().chain(result.filter(is_ours));
            handed.extend(all.map(|address| (address, state.clone())));
        }
        Some(handed)
    }

    /// Of two that contradict each other, anything would follow. So both go, unless a check demands
    /// one and the other is only tested.
    fn candidates(&self) -> Vec<Formula> {
        let (mut needed, mut tested) = (Vec::new(), Vec::new());
        for demand in &self.walker.log.borrow().demands {
            if let Need::Holds(holds) = &demand.need {
                needed.extend(holds.clone().conjuncts());
            }
            tested.extend_from_slice(&demand.conditions);
        }
        let (mut all, mut kept) = (Vec::new(), Vec::new());
        for formulas in [needed, tested] {
            let first = all.len();
            for formula in &formulas {
                let sums = match formula {
                    Formula::AtMost(sum) => vec![sum.clone(), sum.shifted(-1)],
                    Formula::NonZero(sum) => vec![sum.shifted(1), sum.clone(), sum.times(-1)],
                    _ => continue,
                };
                for candidate in sums.iter().map(|sum| Formula::at_most(sum, &Sum::default())) {
                    let is_wanted = candidate.atoms().iter().all(|&it| self.member(it).is_some())
                        && candidate.sums().iter().all(|it| it.constant.abs() < 1 << 30)
                        && !self.walker.prover.entails(&[], &candidate);
                    all.extend((is_wanted && !all.contains(&candidate)).then_some(candidate));
                }
            }
            all.truncate(MOST_CANDIDATES);
            let is_unopposed = |it: &&Formula| {
                let prover = &self.walker.prover;
                !all.iter().any(|other| prover.entails(std::slice::from_ref(other), &it.not()))
            };
            kept.extend(all[first..].iter().filter(is_unopposed).cloned());
        }
        kept
    }

    fn suggestion(&mut self) -> Option<Suggestion> {
        let (walker, program) = (self.walker, self.walker.program);
        let span = end_of_definition(program, self.name)?;
        let is_client = |function: &Function| {
            let gets_one = function.parameters.iter().any(|&it| self.is_ours(Place::Variable(it)));
            function.origin == Origin::User && (gets_one || self.may_return_one(function))
        };
        let clients: Vec<FunctionId> =
            program.functions.indices().filter(|&id| is_client(&program.functions[id])).collect();
        if !(2..=MOST_CLIENTS).contains(&clients.len()) {
            return None;
        }
        for &client in &clients {
            self.run(client, &[])?;
        }
        let mut candidates = self.candidates();
        let needs = walker.log.take().demands;
        let mut is_written = false;
        loop {
            let assumed = candidates.clone();
            for &client in &clients {
                for (address, state) in self.run(client, &assumed)? {
                    candidates
                        .retain(|it| walker.knows(&state, &self.said_of(it, &address, &state)));
                    is_written |=
                        candidates.iter().any(|it| self.said_of(it, &address, &state) != *it);
                }
            }
            if candidates.len() == assumed.len() {
                break;
            }
        }
        let is_answered = needs.iter().any(|demand| {
            let Need::Holds(holds) = &demand.need else { return false };
            let facts = [&candidates[..], &demand.conditions].concat();
            holds.clone().conjuncts().iter().any(|part| walker.prover.entails(&facts, part))
        });
        let candidates = walker.prover.without_implied(&[], candidates);
        let is_possible =
            candidates.iter().all(|it| !walker.prover.entails(&candidates, &it.not()));
        if !is_written || !is_answered || !is_possible {
            return None;
        }

        let (invariant, tag) = (Formula::all(candidates), words(self.name).last()?);
        let mut speaker = Speaker::new(walker, Point::Start, false);
        for atom in invariant.atoms() {
            let (offset, access) = self.member(atom)?;
            let (path, _) = program.symbols.scalar_path(self.c_type, offset, access)?;
            speaker.names.push((atom, format!("self{path}"), None));
        }
        let clause = format!(
            "type invariant valid_{tag}({} self) = {};",
            self.name,
            speaker.formula(&invariant)?
        );
        Some(Suggestion {
            function: program.functions[walker.function].name.clone(),
            kind: SuggestionKind::TypeInvariant,
            reason: format!(
                "A check needs this, and all {} functions that get or return a `{}` keep it.",
                clients.len(),
                self.name
            ),
            checks: Vec::new(),
            location: program.sources.locate(span),
            text: format!("\n/*@ {clause} */"),
            clause,
        })
    }
}

/// Just after the `;` of a struct's definition, unless it has an invariant already.
fn end_of_definition(program: &Program, name: &str) -> Option<Span> {
    let (tag, mut found) = (words(name).last()?, None);
    for (file, source) in program.sources.files.iter_enumerated().filter(|it| !it.1.is_built_in) {
        let text = &*source.text;
        let mut heads = text.split("type invariant").skip(1).filter_map(|it| it.split(')').next());
        if heads.any(|head| words(head).any(|word| word == tag)) {
            return None;
        }
        for (at, _) in text.match_indices(tag) {
            let (before, after) = (&text[..at], text[at + tag.len()..].trim_start());
            let is_it = match name == tag {
                true => before.trim_end().ends_with('}') && after.starts_with(';'),
                false => {
                    !before.ends_with(is_word)
                        && before.trim_end().ends_with("struct")
                        && after.starts_with('{')
                }
            };
            let mut depth = 0;
            let is_end = |c: char| {
                depth += i32::from(c == '{') - i32::from(c == '}');
                depth == 0 && c == ';'
            };
            if let Some(length) = is_it.then(|| text[at..].find(is_end)).flatten() {
                found = found.or(Some(point(Span { file, start: 0, end: 0 }, at + length + 1)));
            }
        }
    }
    found
}
