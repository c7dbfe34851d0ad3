//! Makes an abstract interpreter's proof of a derived program into a candidate proof of the source.
//!
//! A proof claims that a loop which it does not list is never reached, and the source has loops and
//! contexts that the derived program has lost. So the contexts of each loop are split, caller by
//! caller, until each has one claim: what the proof says there if anything, and the passes' facts.

use invar_base::{HashMap, IndexMap, IndexVec};
use invar_ir::*;

use super::Derived;
use super::formulas::{Memo, import, rebuild};

/// The contexts of a loop are split into no more than about this many.
const MOST_CONTEXTS: usize = 1024;

type Step = (FunctionId, NodeId, u32);

/// What is said of a loop in the contexts that end in a route.
enum Claim {
    Proof(LoopFacts),
    Pass(Route, ExprId),
    Guess(Route, ExprId),
}

impl Claim {
    fn route(&self) -> &Route {
        match self {
            Self::Proof(LoopFacts { route, .. }) | Self::Pass(route, _) | Self::Guess(route, _) => {
                route
            }
        }
    }
}

/// The calls that may run each function.
fn callers(program: &Program) -> IndexVec<FunctionId, Vec<Step>> {
    let mut callers: IndexVec<FunctionId, _> = program.functions.iter().map(|_| vec![]).collect();
    let pointed: Vec<FunctionId> =
        program.exprs.iter().filter_map(|(_, expr)| crate::extract::address(expr)).collect();
    for (id, function) in program.functions.iter_enumerated() {
        for (node_id, node) in function.nodes.iter_enumerated() {
            for (index, statement) in (0..).zip(&node.statements) {
                let callees = match statement {
                    Statement::Call { callee: Callee::Direct(it), .. } => std::slice::from_ref(it),
                    Statement::Call { .. } => &pointed,
                    _ => &[],
                };
                callees.iter().for_each(|&callee| callers[callee].push((id, node_id, index)));
            }
        }
    }
    callers
}

fn recursive_functions(callers: &IndexVec<FunctionId, Vec<Step>>) -> Vec<FunctionId> {
    let graph: Vec<Vec<usize>> =
        callers.iter().map(|calls| calls.iter().map(|call| call.0.index()).collect()).collect();
    let mut search = Components::new(&graph);
    let components = search.search(0..graph.len());
    components
        .into_iter()
        .filter(|it| search.is_cyclic(it))
        .flatten()
        .map(FunctionId::new)
        .collect()
}

/// Passes each formula through `map`, and leaves out those that it has no answer for.
fn mapped(facts: &[Fact], map: &mut dyn FnMut(ExprId) -> Option<ExprId>) -> Vec<Fact> {
    let each = |&fact: &Fact| match fact {
        Fact::Holds(formula) => map(formula).map(Fact::Holds),
        Fact::Each(formula) => map(formula).map(Fact::Each),
        Fact::Some(formula) => map(formula).map(Fact::Some),
        Fact::Live(..) => Some(fact),
    };
    facts.iter().filter_map(each).collect()
}

/// The one claim about the contexts that end in `route`.
fn combined(route: Route, claims: &[&Claim], formulas: &mut Exprs) -> LoopFacts {
    let (mut proved, mut known, mut guessed) = (Vec::new(), Vec::new(), Vec::new());
    for claim in claims {
        match claim {
            Claim::Proof(facts) => proved.push(facts),
            Claim::Pass(own, fact) => known.extend(route.ends_with(own).then_some(*fact)),
            Claim::Guess(_, guess) => guessed.push(Fact::Holds(*guess)),
        }
    }
    // The variable that the derived program reads may be dead in the source, where its copy is not.
    let mut copies: HashMap<ExprId, ExprId> = HashMap::default();
    for &fact in known.iter().rev() {
        if let ExprKind::Compare(Comparison::Equal, copy, read) = formulas[fact].kind
            && matches!(formulas[read].kind, ExprKind::Var(_) | ExprKind::Load(..))
        {
            copies.entry(read).or_insert(copy);
        }
    }
    let replace = |_: &mut Exprs, part| {
        let chain = std::iter::successors(Some(part), |it| copies.get(it).copied());
        chain.take(copies.len() + 1).last()
    };
    let memo = &mut Memo::default();
    let mut completed = |facts: &[Fact]| {
        let mut all = facts.to_vec();
        all.extend(known.iter().copied().map(Fact::Holds));
        if !copies.is_empty() {
            let renamed = &mut |it| rebuild(formulas, it, memo, &replace).filter(|&new| new != it);
            all.extend(mapped(&all, renamed).iter().filter(|it| !matches!(it, Fact::Live(..))));
        }
        all
    };
    let always = completed(if let [only] = proved[..] { &only.always } else { &[] });
    let cases = match proved.is_empty() {
        true => vec![completed(&guessed)],
        false => proved.iter().flat_map(|it| &it.cases).map(|case| completed(case)).collect(),
    };
    let rounds =
        proved.iter().map(|facts| facts.rounds).max().unwrap_or((!guessed.is_empty()).into());
    LoopFacts { route, always, rounds, cases }
}

impl Derived {
    /// A proof of `program`, with the facts and guesses, as a candidate proof of `source`. It lists
    /// every loop in every context. A checker keeps what it finds inductive.
    pub fn lift_analysed(&self, source: &Program, proof: &AnalysedProof) -> AnalysedProof {
        let (mut formulas, memo) = (proof.formulas.clone(), &mut Memo::default());
        let mut claims: IndexMap<Option<Step>, Vec<Claim>> = IndexMap::default();
        let mut add = |claim: Claim| {
            claims.entry(claim.route().last().copied()).or_default().push(claim);
        };
        for (index, (route, fact)) in self.facts.iter().chain(&self.guesses).enumerate() {
            let fact = import(&self.program.exprs, *fact, &mut formulas);
            if let Some(fact) = self.lift_with(source, &mut formulas, fact, memo) {
                let claim = if index < self.facts.len() { Claim::Pass } else { Claim::Guess };
                add(claim(route.clone(), fact));
            }
        }
        let mut lift = |facts: &Vec<Fact>| {
            mapped(facts, &mut |formula| self.lift_with(source, &mut formulas, formula, memo))
        };
        for LoopFacts { route, always, rounds, cases } in &proof.loops {
            let (route, cases) = (self.lift_route(route), cases.iter().map(&mut lift).collect());
            add(Claim::Proof(LoopFacts { route, always: lift(always), rounds: *rounds, cases }));
        }
        let callers = callers(source);
        let (recursive, mut recursions) = (recursive_functions(&callers), Vec::new());
        for &function in &recursive {
            let own = proof.recursions.iter().find(|facts| facts.function == function);
            recursions.push(RecursionFacts {
                function,
                depth: own.and_then(|facts| facts.depth),
                on_entry: own
                    .map_or(vec![vec![]], |it| it.on_entry.iter().map(&mut lift).collect()),
                on_return: own.map_or(vec![], |facts| lift(&facts.on_return)),
            });
        }

        let mut loops = Vec::new();
        for (id, function) in source.functions.iter_enumerated() {
            for head in Order::new(function).positions.iter().filter(|it| it.end.is_some()) {
                let place = (id, head.node, 0);
                let own: Vec<&Claim> = claims.get(&Some(place)).into_iter().flatten().collect();
                let (mut pending, limit) = (vec![(vec![place], own)], loops.len() + MOST_CONTEXTS);
                while let Some((route, claims)) = pending.pop() {
                    let calls = &callers[route[0].0];
                    if claims.iter().all(|claim| claim.route().len() <= route.len())
                        || calls.is_empty()
                        || recursive.contains(&route[0].0)
                        || loops.len() + pending.len() > limit
                    {
                        loops.push(combined(route, &claims, &mut formulas));
                        continue;
                    }
                    for &call in calls.iter().rev() {
                        let longer = [&[call], &route[..]].concat();
                        let applies = |claim: &&Claim| {
                            claim.route().ends_with(&longer) || longer.ends_with(claim.route())
                        };
                        let claims = claims.iter().copied().filter(applies).collect();
                        pending.push((longer, claims));
                    }
                }
            }
        }
        AnalysedProof { rung: proof.rung.clone(), formulas, loops, recursions }
    }
}
