//! What the symbols and the elements of arrays in a term are called.

use invar_base::Int;
use invar_base::int_ops::{DivEuclid, RemEuclid};
use invar_ir::{
    Declaration, InputSource, Origin, Place, Program, Scalar, Shape, Stream, TypeId,
    VariableStorage,
};
use invar_smt::terms::{Linear, Op, Sort, TermId};

use super::{Binding, Code, Wording};
use crate::axioms::Law;
use crate::outline::{LaneId, Site, SiteId};
use crate::{Aspect, Owner, Part, Subject};

/// How many stores and choices a read is followed through.
const DEEPEST_READ: u32 = 4;

pub(super) const NAMELESS: &str = "some_value";

/// Something that C can name, with its type. If it `is_pointer`, that is the type behind it.
struct Root {
    text: String,
    c_type: Option<TypeId>,
    is_pointer: bool,
}

/// The declaration of a name that the user wrote, and not one in a library's model.
pub(super) fn users(program: &Program, place: Place) -> Option<&Declaration> {
    program.declaration(place).filter(|it| {
        !program.sources.files[it.span.file].is_built_in && !it.name.starts_with("__invar")
    })
}

/// A local of a library function, as `strlen::length`.
fn in_model(program: &Program, place: Place) -> Option<Root> {
    let Place::Variable(variable) = place else { return None };
    let VariableStorage::Local(function) = program.variables[variable].storage else { return None };
    let (declaration, function) = (program.declaration(place)?, &program.functions[function]);
    let call = program.sources.text(function.span).split('(').next()?.trim();
    let text = format!("{call}::{}", declaration.name.trim_start_matches("__invar_"));
    (function.origin == Origin::Model).then_some(Root {
        text,
        c_type: Some(declaration.c_type),
        is_pointer: false,
    })
}

pub(super) fn primed(name: &str, primes: usize) -> String {
    match ["", "′", "″", "‴"].get(primes) {
        Some(mark) => format!("{name}{mark}"),
        None => format!("{name}′{primes}"),
    }
}

impl Wording<'_, '_> {
    fn part(&self, term: TermId) -> Option<Part> {
        self.encoder.vocabulary.subjects.get(&term).copied()
    }

    /// Numbers the symbols that would have one text, oldest first.
    pub(super) fn give_primes(&mut self, order: &[TermId]) {
        for &term in
            order.iter().filter(|&&term| matches!(self.encoder.terms.op(term), Op::Apply(_)))
        {
            let is_array = matches!(self.terms().sort(term), Sort::Array(_));
            let text = match self.part(term) {
                Some(part) if is_array => self.encoder.name(part),
                _ if is_array || !self.terms().operands(term).is_empty() => NAMELESS.into(),
                _ => self.symbol(term).0,
            };
            let count = self.namesakes.entry(text).or_default();
            self.primes.insert(term, std::mem::replace(count, *count + 1));
        }
    }

    fn declared(&mut self, place: Place) -> Option<Root> {
        let program = self.encoder.program;
        let Some(declaration) = users(program, place) else {
            // No invariant is shown with such a name, but a condition must show all its premises.
            self.is_vague = true;
            return in_model(program, place);
        };
        self.mentioned.insert(declaration.name.clone());
        Some(Root {
            text: declaration.name.clone(),
            c_type: Some(declaration.c_type),
            is_pointer: false,
        })
    }

    fn behind(&self, root: Root) -> Root {
        let c_type =
            root.c_type.and_then(|it| match self.encoder.program.symbols.types[it].shape {
                Shape::Pointer(target) => Some(target),
                _ => None,
            });
        Root { c_type, is_pointer: true, ..root }
    }

    /// An allocated block goes by the first of the user's pointers that can only point into it.
    fn block(&mut self, site: SiteId) -> Option<Root> {
        let (program, map) = (self.encoder.program, &self.encoder.outline.map);
        let allocation = match Site::of(program, site) {
            Site::Object(object) => return self.declared(Place::Object(object)),
            Site::Function(function) => {
                return Some(Root {
                    text: program.functions[function].name.clone(),
                    c_type: None,
                    is_pointer: true,
                });
            }
            Site::Allocation(allocation) => &program.allocations[allocation],
        };
        let start = map.sites[site].filter(|start| map.regions[start.region].sites.len() == 1);
        let holder = program.variables.iter_enumerated().find(|&(id, variable)| {
            start.is_some()
                && map.variables[id] == start
                && variable.ty == Scalar::Pointer
                && users(program, Place::Variable(id)).is_some()
                && !self.encoder.outline.holders.variables[id].is_displaced
        });
        Some(match holder.and_then(|(id, _)| self.declared(Place::Variable(id))) {
            Some(pointer) => self.behind(pointer),
            None => Root {
                text: program.sources.excerpt(allocation.span),
                c_type: allocation.element,
                is_pointer: true,
            },
        })
    }

    fn address(root: &Root) -> String {
        if root.is_pointer { root.text.clone() } else { format!("&{}", root.text) }
    }

    /// The element or member that lies `offset` bytes into something.
    fn within(&self, root: Root, mut offset: Linear) -> Option<Code> {
        let types = &self.encoder.program.symbols.types;
        let Root { mut text, c_type, mut is_pointer } = root;
        let (mut c_type, mut is_first) = (c_type?, is_pointer);
        loop {
            let element = match types[c_type].shape {
                _ if std::mem::take(&mut is_first) => c_type,
                Shape::Array { element, .. } => element,
                Shape::Record { ref members, .. } => {
                    let member = members
                        .iter()
                        .rfind(|member| Int::from(member.offset) <= offset.constant)?;
                    if !member.name.is_empty() {
                        text += if std::mem::take(&mut is_pointer) { "->" } else { "." };
                        text += &member.name;
                    }
                    (c_type, offset.constant) = (member.c_type, offset.constant - member.offset);
                    continue;
                }
                _ if !offset.monomials.is_empty() || !offset.constant.is_zero() => return None,
                _ if is_pointer => return Some(Code::atom(text).prefixed("*")),
                _ => return Some(Code::atom(text)),
            };
            let size = Int::from(types[element].size.filter(|&size| size > 0)?);
            let whole = offset.monomials.extract_if(.., |it| (&it.1 % &size).is_zero());
            let monomials: Vec<_> = whole.map(|(term, factor)| (term, factor / &size)).collect();
            let index = Linear { constant: (&offset.constant).div_euclid(&size), monomials };
            (c_type, offset.constant) = (element, (&offset.constant).rem_euclid(&size).into());
            let is_array = matches!(types[element].shape, Shape::Array { .. });
            if !is_pointer || is_array || !index.monomials.is_empty() || !index.constant.is_zero() {
                (text, is_pointer) = (format!("{text}[{}]", self.sum(&index).0), false);
            }
        }
    }

    /// The variable that a symbol is this aspect of, as a pointer.
    fn pointer(&mut self, term: TermId, aspect: Aspect) -> Option<Root> {
        let Subject::Variable(variable) =
            self.part(term).filter(|part| part.aspect == aspect)?.subject
        else {
            return None;
        };
        (self.encoder.program.variables[variable].ty == Scalar::Pointer).then_some(())?;
        let root = self.declared(Place::Variable(variable))?;
        let root = Root { text: self.marked(term, &root.text), ..root };
        Some(self.behind(root))
    }

    /// A lane's cell, under the indices that its owner takes: a base, and an offset.
    fn cell(&mut self, owner: Owner, lane: LaneId, mut indices: &[TermId]) -> Option<Code> {
        let (program, outline) = (self.encoder.program, &self.encoder.outline);
        let region = &outline.map.regions[self.encoder.region_of(owner)];
        let (mut root, site) = match owner {
            Owner::Block(site) => (self.block(site)?, site),
            Owner::Pool(_) => {
                let (&base, &site) = (indices.split_off_first()?, region.sites.first()?);
                let c_type = match Site::of(program, site) {
                    Site::Allocation(site) => program.allocations[site].element,
                    Site::Object(object) => Some(program.objects[object].c_type),
                    Site::Function(_) => None,
                };
                (
                    Root {
                        text: self.bare(base).at_least(Binding::Postfix),
                        c_type,
                        is_pointer: true,
                    },
                    site,
                )
            }
        };
        let mut offset = match indices.first() {
            Some(&index) => self.linear(index),
            None => {
                let constant = (region.lanes[lane].start / 8 - outline.start(site).offset).into();
                Linear { constant, monomials: Vec::new() }
            }
        };
        // An offset that is a pointer's own is best said by that pointer.
        for (at, (term, factor)) in offset.monomials.clone().into_iter().enumerate() {
            if factor.is_one()
                && let Some(pointer) = self.pointer(term, Aspect::Number)
            {
                (root, _) = (pointer, offset.monomials.remove(at));
                break;
            }
        }
        self.within(root, offset)
    }

    fn marked(&self, symbol: TermId, text: &str) -> String {
        let text = primed(text, self.primes.get(&symbol).copied().unwrap_or(0));
        if self.part(symbol).is_some_and(|part| part.is_old) {
            format!("\\old({text})")
        } else {
            text
        }
    }

    /// What holds a part, under these indices.
    fn holder(&mut self, symbol: TermId, part: Part, indices: &[TermId]) -> Option<Code> {
        let code = match part.subject {
            Subject::Variable(variable) => {
                Code::atom(self.declared(Place::Variable(variable))?.text)
            }
            Subject::Object(object) => {
                Code::atom(self.declared(Place::Object(object))?.text).prefixed("&")
            }
            Subject::Result(_) => Code::atom("\\result"),
            Subject::Cells(owner, lane) => self.cell(owner, lane, indices)?,
            Subject::Blocks(Owner::Block(site)) => Code::atom(Self::address(&self.block(site)?)),
            Subject::Blocks(Owner::Pool(_)) => self.bare(*indices.first()?),
            Subject::Memory => return None,
        };
        Some(Code(self.marked(symbol, &code.0), code.1))
    }

    fn is_pointer(&self, subject: Subject) -> bool {
        self.encoder.shape(subject).is_some_and(|(shape, _)| shape.ty == Scalar::Pointer)
    }

    /// A symbol, or the element of one under these indices.
    fn named(&mut self, symbol: TermId, indices: &[TermId]) -> Option<Code> {
        let Some(part) = self.part(symbol) else { return self.drawn(symbol, indices) };
        if let (Subject::Blocks(Owner::Pool(_)), Aspect::Count) = (part.subject, part.aspect) {
            return Some(Code::atom(self.marked(symbol, "\\live_blocks")));
        }
        let holder = self.holder(symbol, part, indices)?;
        self.is_vague |=
            self.encoder.shape(part.subject).is_some_and(|it| matches!(it.0.ty, Scalar::Float(_)));
        let call = |function: &str, argument: &str| Code::atom(format!("\\{function}({argument})"));
        Some(match part.aspect {
            Aspect::Number if self.is_pointer(part.subject) => call("offset", &holder.0),
            Aspect::Number => holder,
            Aspect::Base => call("base_addr", &holder.0),
            Aspect::Written => match holder.0.strip_prefix('*') {
                Some(pointer) => call("initialized", pointer),
                None => call("initialized", &holder.prefixed("&").0),
            },
            Aspect::Size => call("block_length", &holder.0),
            Aspect::Live => call("dangling", &holder.0).prefixed("!"),
            Aspect::Sealed => call("read_only", &holder.0),
            Aspect::Count | Aspect::Scrambled | Aspect::Ravaged => return None,
        })
    }

    /// A symbol that is no part: an input, what was there before anything was written, or the
    /// variable of a quantifier.
    fn drawn(&mut self, symbol: TermId, indices: &[TermId]) -> Option<Code> {
        let (program, terms) = (self.encoder.program, &self.encoder.terms);
        let name = &terms.declaration(terms.as_variable(symbol)?).name;
        let root = match self.encoder.meaning(symbol).and_then(|meaning| meaning.stream) {
            Some(Stream::UnwrittenVariable(variable)) => {
                Code::atom(self.declared(Place::Variable(variable))?.text)
            }
            Some(Stream::UnwrittenObject(object)) => {
                let root = self.declared(Place::Object(object))?;
                self.within(root, self.linear(*indices.first()?))?
            }
            Some(Stream::UnwrittenAllocation(site)) => {
                let root = self.block(Site::Allocation(site).id(program))?;
                self.within(root, self.linear(*indices.first()?))?
            }
            _ if name == "j" => Code::atom(name),
            _ => match program.inputs.iter().find(|input| input.name == *name)?.source {
                InputSource::AllocationFails => Code::atom(format!("\\fails({name})")),
                _ => Code::atom(name),
            },
        };
        Some(Code(self.marked(symbol, &root.0), root.1))
    }

    fn nameless(&mut self, symbol: TermId) -> Code {
        self.is_vague = true;
        Code::atom(self.marked(symbol, NAMELESS))
    }

    pub(super) fn symbol(&mut self, term: TermId) -> Code {
        match self.terms().sort(term) {
            Sort::Array(_) => Code::atom(""),
            _ => self.named(term, &[]).unwrap_or_else(|| self.nameless(term)),
        }
    }

    /// An array as a whole.
    pub(super) fn array(&mut self, term: TermId) -> Code {
        let Some(Subject::Cells(Owner::Block(site), _)) = self.part(term).map(|part| part.subject)
        else {
            return self.left_out();
        };
        self.block(site)
            .map(|root| Code::atom(self.marked(term, &root.text) + "[..]"))
            .unwrap_or_else(|| self.left_out())
    }

    /// The element of an array under these indices, outermost first.
    pub(super) fn element(&mut self, array: TermId, indices: &[TermId], depth: u32) -> Code {
        let terms = &self.encoder.terms;
        let (operands, (_, sort)) = (terms.operands(array), terms.array_parts(terms.sort(array)));
        let rest = |this: &mut Self, element: TermId| match indices.len() {
            1 => this.code(element).clone(),
            _ => this.element(element, &indices[1..], depth + 1),
        };
        match terms.op(array) {
            _ if matches!(sort, Sort::Array(_)) && indices.len() == 1 => Code::atom(""),
            _ if depth > DEEPEST_READ => self.left_out(),
            Op::Select => self.element(operands[0], &[&[operands[1]], indices].concat(), depth + 1),
            Op::ConstantArray => rest(self, operands[0]),
            Op::Ite => {
                let [then, otherwise] =
                    [1, 2].map(|at| self.element(operands[at], indices, depth + 1));
                self.code(operands[0]).choice(&then, &otherwise)
            }
            Op::Store => {
                let (then, otherwise) =
                    (rest(self, operands[2]), self.element(operands[0], indices, depth + 1));
                self.same_index(indices[0], operands[1]).choice(&then, &otherwise)
            }
            _ => self.named(array, indices).unwrap_or_else(|| {
                let (name, index) = (self.nameless(array), self.code(indices[indices.len() - 1]));
                Code::atom(format!("{}[{}]", name.0, index.0))
            }),
        }
    }

    /// Offsets count bytes, so a common factor is taken out.
    fn same_index(&mut self, a: TermId, b: TermId) -> Code {
        let mut sides = [a, b].map(|side| self.linear(side));
        let factor = sides
            .iter()
            .find_map(|side| side.monomials.first())
            .map_or(Int::ONE, |it| it.1.clone());
        let numbers = sides
            .iter_mut()
            .flat_map(|it| it.monomials.iter_mut().map(|it| &mut it.1).chain([&mut it.constant]));
        let numbers: Vec<&mut Int> = numbers.collect();
        if numbers.iter().all(|number| (&**number % &factor).is_zero()) {
            numbers.into_iter().for_each(|number| *number /= &factor);
        }
        let [a, b] = if self.is_base(a) || self.is_base(b) {
            self.bases([a, b])
        } else {
            sides.map(|it| self.sum(&it))
        };
        a.infix("==", Binding::Comparison, &b)
    }

    /// An operation that the encoding does not follow.
    pub(super) fn application(&mut self, term: TermId) -> Code {
        let terms = &self.encoder.terms;
        let (Op::Apply(symbol), operands) = (terms.op(term), terms.operands(term)) else {
            return self.left_out();
        };
        let name = terms.declaration(symbol).name.split('.').next().unwrap_or_default();
        match self.encoder.meaning(term).map(|meaning| &meaning.law) {
            Some(Law::Conjunction) => {
                self.code(operands[0]).infix("&", Binding::Bits, self.code(operands[1]))
            }
            _ if name == "size" => {
                Code::atom(format!("\\block_length({})", self.bare(operands[0]).0))
            }
            _ => self.nameless(term),
        }
    }

    pub(super) fn is_base(&self, mut term: TermId) -> bool {
        let source = self.encoder.sources.as_ref().and_then(|sources| sources.get(&term));
        if source.is_some_and(|source| self.encoder.program.exprs[source.0].ty == Scalar::Pointer) {
            return true;
        }
        while matches!(self.terms().op(term), Op::Select | Op::Store) {
            term = self.terms().operands(term)[0];
        }
        self.encoder.meaning(term).is_some_and(|meaning| matches!(meaning.law, Law::Base(_)))
    }

    /// The call that allocates the block with this base.
    pub(super) fn allocation(&self, base: TermId) -> Option<String> {
        let (program, site) =
            (self.encoder.program, self.encoder.site_of(self.encoder.as_base(base)?)?);
        let Site::Allocation(site) = Site::of(program, site) else { return None };
        Some(program.sources.excerpt(program.allocations[site].span))
    }

    /// What a variable's enumeration calls a constant.
    pub(super) fn enumerator(&self, variable: TermId, value: TermId) -> Option<String> {
        let (program, part) = (self.encoder.program, self.part(variable)?);
        let (Subject::Variable(variable), Aspect::Number) = (part.subject, part.aspect) else {
            return None;
        };
        let c_type = users(program, Place::Variable(variable))?.c_type;
        program.symbols.enumerator(c_type, self.terms().as_number(value)?).map(Into::into)
    }

    /// A base, as a pointer that has it.
    pub(super) fn bare(&mut self, base: TermId) -> Code {
        let text = &self.code(base).0;
        if let Some(pointer) =
            text.strip_prefix("\\base_addr(").filter(|_| self.code(base).1 == Binding::Postfix)
        {
            let pointer = pointer.strip_suffix(')').unwrap_or(pointer);
            return Code(
                pointer.into(),
                if pointer.starts_with(['*', '&']) { Binding::Prefix } else { Binding::Postfix },
            );
        }
        match self.encoder.as_base(base) {
            None => self.code(base).clone(),
            Some(0) => Code::atom("NULL"),
            Some(number) => match self.encoder.site_of(number).and_then(|site| self.block(site)) {
                Some(root) => Code(
                    Self::address(&root),
                    if root.is_pointer { Binding::Postfix } else { Binding::Prefix },
                ),
                None => {
                    self.is_vague = true;
                    Code::atom(format!("block_{number}"))
                }
            },
        }
    }

    /// That a base is at most a constant, which tells where its block comes from.
    pub(super) fn origin(&mut self, base: TermId, constant: TermId, holds: bool) -> Code {
        let (word, is_so) = match self.encoder.as_base(constant) {
            None => ("from_outside", holds),
            Some(last) if last + 1 == self.encoder.first_pooled_base() => ("dynamic", !holds),
            Some(_) => return self.left_out(),
        };
        let test = Code::atom(format!("\\{word}({})", self.bare(base).0));
        if is_so { test } else { test.prefixed("!") }
    }

    /// Two bases that are compared. Pointers that never move are equal if their bases are.
    pub(super) fn bases(&mut self, sides: [TermId; 2]) -> [Code; 2] {
        let moves = |&side: &TermId| {
            self.part(side)
                .and_then(|it| self.encoder.shape(it.subject))
                .is_some_and(|it| it.0.has[0])
        };
        let is_plain = !sides.iter().any(moves)
            || sides.iter().any(|&side| self.encoder.as_base(side) == Some(0));
        sides.map(|side| {
            if is_plain || self.terms().is_constant(side) {
                self.bare(side)
            } else {
                self.code(side).clone()
            }
        })
    }
}
