//! Restates a derived program's invariants in the vocabulary of its source.
//!
//! The two have the same variables and objects, but each has its own regions and lanes. A part that
//! has no counterpart takes its conjunct with it, which only weakens the invariant.

use invar_base::HashMap;
use invar_ir::{ExprId, Exprs, VarId};
use invar_smt::terms::{Import, TermId, Terms};

use super::{OF_VALUE, Owner, Part, Subject};
use crate::outline::{Lane, Site};
use crate::{Encoder, Location, State};

/// One place in both programs.
pub struct Translation<'t, 'a, 'b> {
    source: &'t mut Encoder<'a>,
    derived: &'t Encoder<'b>,
    /// The source's canonical state there.
    state: State,
    /// The derived program's parts there.
    named: HashMap<String, Part>,
    meaning: &'t dyn Fn(VarId) -> Option<ExprId>,
    import: Import,
    is_translated: HashMap<TermId, bool>,
}

impl<'t, 'a, 'b> Translation<'t, 'a, 'b> {
    /// `meaning` says what a variable that the source lacks holds, in the derived program's arena.
    pub fn new(
        (source, here): (&'t mut Encoder<'a>, Location),
        (derived, there): (&'t mut Encoder<'b>, Location),
        meaning: &'t dyn Fn(VarId) -> Option<ExprId>,
    ) -> Self {
        let parts = derived.parts(there);
        let named = parts.iter().map(|&part| (derived.name(part), part)).collect();
        let (state, (import, is_translated)) = (source.canonical(here, &[]), Default::default());
        source.work += 30 * parts.len() as u64;
        Self { source, derived, state, named, meaning, import, is_translated }
    }

    /// Gives a quantified variable one of the source's.
    pub fn bind(&mut self, terms: &Terms, variable: TermId) -> TermId {
        self.is_translated.insert(variable, true);
        self.import.term(terms, &mut self.source.terms, variable)
    }

    pub fn term(&mut self, terms: &Terms, term: TermId) -> Option<TermId> {
        for variable in terms.variables(&[term]) {
            if !self.is_translated.contains_key(&variable) {
                let sort = self.import.sort(terms, &mut self.source.terms, terms.sort(variable));
                let name = &terms.declaration(terms.as_variable(variable)?).name;
                let image = self.named.get(name).copied().and_then(|part| self.image(part));
                let image = image.filter(|&image| self.source.terms.sort(image) == sort);
                image.into_iter().for_each(|image| self.import.insert(variable, image));
                self.is_translated.insert(variable, image.is_some());
            }
            self.is_translated[&variable].then_some(())?;
        }
        Some(self.import.term(terms, &mut self.source.terms, term))
    }

    /// As many of a formula's conjuncts as can be restated.
    pub fn formula(&mut self, terms: &Terms, formula: TermId) -> TermId {
        let conjuncts = terms.conjuncts(formula).into_iter();
        let kept: Vec<TermId> = conjuncts.filter_map(|it| self.term(terms, it)).collect();
        self.source.terms.all(&kept)
    }

    fn image(&mut self, part: Part) -> Option<TermId> {
        let (ours, theirs) = (self.source.program, self.derived.program);
        let subject = match part.subject {
            Subject::Variable(variable) if variable >= ours.variables.len_idx() => {
                return self.value(part, &theirs.exprs, (self.meaning)(variable)?);
            }
            Subject::Object(object) if object >= ours.objects.len_idx() => return None,
            Subject::Blocks(owner) => Subject::Blocks(self.owner(owner)?),
            Subject::Cells(owner, lane) => {
                let own = self.owner(owner)?;
                let start_in = |encoder: &Encoder, owner| match owner {
                    Owner::Block(site) => 8 * encoder.outline.start(site).offset,
                    Owner::Pool(_) => 0,
                };
                let lanes = |encoder: &Encoder, owner| {
                    encoder.outline.map.regions[encoder.region_of(owner)].lanes.clone()
                };
                let wanted = lanes(self.derived, owner)[lane];
                let start =
                    wanted.start - start_in(self.derived, owner) + start_in(self.source, own);
                let is_same = |it: &Lane| (it.start, it.bits) == (start, wanted.bits);
                Subject::Cells(own, lanes(self.source, own).position(is_same)?)
            }
            subject => subject,
        };
        let part = Part { subject, ..part };
        match part.is_old {
            true => self.state.old.get(&part).copied(),
            false => self.source.kept_value(&self.state, part),
        }
    }

    fn owner(&self, owner: Owner) -> Option<Owner> {
        let site = |id| {
            let (site, ours) = (Site::of(self.derived.program, id), self.source.program);
            let is_ours = !matches!(site, Site::Object(it) if it >= ours.objects.len_idx());
            let id = is_ours.then(|| site.id(ours))?;
            Some((id, self.source.outline.map.sites[id]?.region))
        };
        Some(match owner {
            Owner::Block(id) => Owner::Block(site(id)?.0),
            Owner::Pool(region) => {
                Owner::Pool(site(*self.derived.outline.map.regions[region].sites.first()?)?.1)
            }
        })
    }

    fn value(&mut self, part: Part, exprs: &Exprs, meaning: ExprId) -> Option<TermId> {
        let (shape, _) = self.derived.shape(part.subject).filter(|_| !part.is_old)?;
        let index = OF_VALUE.iter().position(|&it| it == part.aspect)?;
        let value = self.source.value_anywhere(&self.state, exprs, meaning)?;
        self.source.split(shape, value)[index]
    }
}
