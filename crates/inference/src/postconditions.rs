//! Postconditions and frames: what holds in every state in which a function returns.

use invar_ir::{Access, Place, Scalar, VarId};

use crate::edit::{Offer, Part};
use crate::formula::Formula;
use crate::sum::{AtomId, Sum};
use crate::walk::{Return, State, Walker, Write};
use crate::wording::{Point, Speaker};

const MOST_TARGETS: usize = 6;
const MOST_COMPARED: usize = 4;
const MOST_LOCATIONS: usize = 8;

/// Something that a caller can look at afterwards.
#[derive(Clone, PartialEq)]
pub enum Target {
    Result(Scalar),
    Global(VarId),
    Cell(Sum, Access),
}

impl Target {
    fn value(&self, walker: &Walker, Return { state, result }: &Return) -> Sum {
        match self {
            Self::Result(ty) => result.clone().unwrap_or_else(|| walker.unknown(*ty)),
            Self::Global(variable) => walker.read(state, *variable),
            Self::Cell(address, access) => walker.load(state, address, *access),
        }
    }

    fn ty(&self, walker: &Walker) -> Scalar {
        match self {
            Self::Result(ty) | Self::Cell(_, Access { ty, .. }) => *ty,
            Self::Global(variable) => walker.program.variables[*variable].ty,
        }
    }
}

/// What holds of a target on return that neither its type nor the written contract says, over an
/// atom that stands for it.
pub fn news(
    walker: &Walker,
    start: &State,
    returns: &[Return],
    target: &Target,
) -> (AtomId, Vec<Formula>) {
    let (atoms, ty) = (walker.atoms(), target.ty(walker));
    let is_given = |sum: &Sum| sum.summands.iter().all(|it| atoms.is_given(it.0));
    let mut others: Vec<Sum> = returns.iter().map(|it| target.value(walker, it)).collect();
    others.retain(is_given);
    let exact = others.clone();
    others.retain(|it| it.summands.is_empty());
    let mut numbers = walker.arguments();
    numbers.retain(|it| atoms.base(it).is_none() && atoms.ty(it.summands[0].0).is_integer());
    numbers.truncate(MOST_COMPARED);
    if !matches!(target, Target::Result(_)) {
        numbers.insert(0, target.value(walker, &Return { state: start.clone(), result: None }));
    }
    others.extend([0.into(), 1.into()].into_iter().chain(numbers));

    let own = atoms.unknown(ty);
    let holds = |returns: &[Return], claim: &Formula| {
        returns
            .iter()
            .all(|it| walker.knows(&it.state, &claim.with(&[(own, target.value(walker, it))])))
    };
    let value = &Sum::from(own);
    let equation =
        exact.first().map(|it| Formula::equal(value, it)).filter(|it| holds(returns, it));
    let mut claims = Vec::from_iter(equation);
    if claims.is_empty() && ty.is_integer() {
        for (a, b) in others.iter().flat_map(|other| [(other, value), (value, other)]) {
            let both = [Formula::at_most(a, b), Formula::less(a, b)];
            let is_strict = b.summands.len() == a.summands.len();
            claims.extend(
                both.into_iter()
                    .take(1 + usize::from(is_strict))
                    .take_while(|it| holds(returns, it))
                    .last(),
            );
        }
    }
    let mut claims = walker.prover.without_implied(&start.facts, claims);
    if let Some(written @ Return { state, .. }) = &walker.log.borrow().promised {
        let (facts, value) =
            ([&start.facts[..], &state.facts].concat(), target.value(walker, written));
        claims.retain(|claim| !walker.prover.entails(&facts, &claim.with(&[(own, value.clone())])));
    }
    (own, claims)
}

pub fn offers(speaker: &Speaker, start: &State, returns: &[Return]) -> Vec<Offer> {
    let walker = speaker.walker;
    let function = &walker.program.functions[walker.function];
    let states: Vec<&State> = returns.iter().map(|it| &it.state).collect();
    let mut offers = Vec::new();
    if returns.is_empty() {
        return offers;
    }
    let halts = walker.log.borrow().halts.clone();
    if function.contract.as_ref().is_none_or(|it| !it.has_frame) {
        let ends = || states.iter().copied().chain(&halts);
        let mut globals: Vec<VarId> = ends().flat_map(|it| it.variables.keys().copied()).collect();
        globals.retain(|&it| walker.is_global(it));
        let writes = ends().flat_map(|it| &it.writes).map(|it| &it.1);
        let writes =
            writes.filter(|it| !walker.base_of(it).is_some_and(|base| walker.is_own(base)));
        offers.extend(frame(speaker, &globals, writes.collect()).map(|list| Offer {
            parts: vec![Part::Assigns(list)],
            is_plain: false,
            reason: "The function writes nothing else that a caller can see.".into(),
            checks: Vec::new(),
        }));
    }

    let mut targets = Vec::from_iter(function.result.map(Target::Result));
    for state in &states {
        let globals = state
            .variables
            .keys()
            .filter(|&&it| walker.is_global(it))
            .map(|&it| Target::Global(it));
        let cells = state.writes.iter().filter_map(|it| match &it.1 {
            Write::Scalar { address, access, .. } => Some(Target::Cell(address.clone(), *access)),
            _ => None,
        });
        for target in globals.chain(cells) {
            targets.extend((!targets.contains(&target)).then_some(target));
        }
    }
    let at_end = Speaker { point: Point::End(&states), ..speaker.clone() };
    let named = targets.into_iter().filter_map(|target| {
        let name = match &target {
            Target::Result(_) => "\\result".into(),
            Target::Global(variable) => speaker.declared(Place::Variable(*variable))?.name.clone(),
            Target::Cell(address, access) => {
                speaker.location(address, &walker.bytes(*access).into())?;
                at_end.location(address, &walker.bytes(*access).into())?
            }
        };
        (!matches!(target.ty(walker), Scalar::Float(_))).then_some((target, name))
    });
    for (target, name) in named.take(MOST_TARGETS) {
        let ((own, claims), mut speaker) = (news(walker, start, returns, &target), at_end.clone());
        speaker.names.push((own, name, None));
        let claim = Formula::all(claims.into_iter().filter(|it| speaker.formula(it).is_some()));
        offers.extend(speaker.formula(&claim).map(|text| Offer {
            parts: vec![Part::Ensures(text)],
            is_plain: speaker.is_plain_c(&claim),
            reason: "This holds whenever the function returns.".into(),
            checks: Vec::new(),
        }));
    }
    offers
}

/// What an `assigns` clause lists. Variables that are lowering's own are left out.
pub fn frame(speaker: &Speaker, variables: &[VarId], writes: Vec<&Write>) -> Option<String> {
    let (walker, mut list) = (speaker.walker, Vec::new());
    let declared =
        variables.iter().filter(|&&it| walker.program.variables[it].declaration.is_some());
    let names = declared.map(|&it| Some(speaker.declared(Place::Variable(it))?.name.clone()));
    let locations = writes.into_iter().map(|write| {
        let exact = match walker.blurred(write) {
            Write::Bytes { address, length } => speaker.location(&address, &length),
            _ => None,
        };
        exact.or_else(|| {
            let base = walker.base_of(write)?.into();
            let whole = speaker.spot(&base).filter(|it| it.index.is_none())?;
            speaker.location(
                &base,
                &i128::from(walker.program.symbols.types[whole.c_type].size?).into(),
            )
        })
    });
    for text in names.chain(locations) {
        let text = text?;
        list.extend((!list.contains(&text)).then_some(text));
    }
    (list.len() <= MOST_LOCATIONS)
        .then(|| if list.is_empty() { "\\nothing".into() } else { list.join(", ") })
}
