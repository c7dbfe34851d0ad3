//! Names and labels, and the choice among overloaded definitions.

use invar_ir::Span;

use super::{Entry, Logician, Site, Stop, Typed, number, truth, unsupported};
use crate::logic::{DefinitionId, Formula, FormulaKind, Label, Sort};
use crate::syntax::acsl::Lexeme;
use crate::syntax::acsl::ast::Expr;
use crate::syntax::written_name;
use crate::tree::{LocalId, Term, TermKind};
use crate::typing::Symbol;

/// What the headers of Frama-C's C library define.
const LIBRARY_LOGIC: &str = "valid_string valid_read_string valid_read_nstring valid_string_or_null \
    valid_wstring valid_read_wstring valid_or_empty valid_read_or_empty is_allocable strlen wcslen \
    strcmp strncmp strchr memcmp memchr memset";

const PLAIN_LABELS: [&str; 7] = ["Here", "Pre", "Old", "Post", "LoopEntry", "LoopCurrent", "Init"];

impl Logician<'_, '_, '_> {
    pub(super) fn name(
        &mut self,
        name: &Lexeme,
        labels: &[Lexeme],
        arguments: Option<&[Expr]>,
        span: Span,
    ) -> Typed {
        if name.text.starts_with('\\') {
            return self.builtin(name, labels, arguments, span);
        }
        let is_bare = arguments.is_none() && labels.is_empty();
        if let Some((_, formula)) =
            self.variables.iter().rfind(|(known, _)| *known == name.text).filter(|_| is_bare)
        {
            return Ok(Formula { span, ..formula.clone() });
        }
        let of_c = self.typer.look_up(&name.text);
        match self
            .typer
            .vocabulary
            .terms
            .get(&name.text)
            .filter(|_| !self.is_code && (!is_bare || of_c.is_none()))
        {
            Some(Entry::Overloads(all)) => {
                self.application(name, &all.clone(), labels, arguments.unwrap_or_default(), span)
            }
            Some(Entry::Unsupported(what)) => unsupported(what),
            _ if is_bare => self.variable(name),
            _ => self.call(name),
        }
    }

    #[inline(never)]
    fn call(&self, name: &Lexeme) -> Typed {
        let text = written_name(&name.text);
        if LIBRARY_LOGIC.split(' ').any(|known| known == text) {
            return unsupported(&format!("`{text}` in contracts"));
        }
        if self.is_code
            || text.starts_with("__")
            || matches!(self.typer.look_up(&name.text), Some(Symbol::Routine { .. }))
        {
            return unsupported(&format!("calls of C functions, such as `{text}`, in contracts"));
        }
        let help = (self.suggestion(&name.text))
            .unwrap_or_else(|| "define it above, with `predicate` or `logic`".into());
        self.fail_with(
            name.span,
            format!("there is no predicate or logic function `{text}`"),
            &help,
        )
    }

    fn suggestion(&self, name: &str) -> Option<String> {
        let with_backslash = format!("\\{name}");
        if super::builtins::all().any(|known| known == with_backslash) {
            return Some(format!("did you mean `{with_backslash}`?"));
        }
        let own = self.variables.iter().map(|(name, _)| &**name);
        let of_c =
            self.typer.scopes.iter().flat_map(|scope| scope.names.keys()).map(|name| &**name);
        let defined = self.typer.vocabulary.terms.keys().map(|name| &**name);
        self.typer.suggestion(name, own.chain(of_c).chain(defined))
    }

    #[inline(never)]
    fn variable(&mut self, name: &Lexeme) -> Typed {
        let (text, span) = (written_name(&name.text), name.span);
        match self.typer.look_up(&name.text) {
            Some(&Symbol::Local(local)) => self.require_local(local, &text, span)?,
            None if matches!(&*text, "true" | "false") => {
                return Ok(truth(FormulaKind::Truth(text == "true"), span));
            }
            None if crate::library::header_of(&text).is_none() => {
                let help = self.suggestion(&name.text).or_else(|| {
                    let is_contract = matches!(self.site, Site::Entry | Site::Frame | Site::Postcondition);
                    is_contract.then(|| "a contract sees the parameters, and the globals that are declared above it".into())
                });
                return Err(self
                    .typer
                    .module
                    .error(span, format!("`{text}` is not declared"), help)
                    .into());
            }
            _ => {}
        }
        let term = self.typer.identifier(&name.text, span)?;
        self.lifted(term)
    }

    /// A local must exist in the state in which it is read.
    fn require_local(&self, local: LocalId, name: &str, span: Span) -> Typed<()> {
        let context = &self.typer.context;
        if !matches!(self.site, Site::Code(_)) {
            let message = format!("`{name}` is a local variable, so it means nothing to a caller");
            return self.fail_with(span, message, "use the parameters and globals");
        }
        let (exists, when) = match self.current {
            Some(Label::Pre) => {
                (context.parameters.iter().any(|&(it, _)| it == local), "on entry to the function")
            }
            Some(Label::Init) => (false, "when the program starts"),
            Some(Label::LoopEntry | Label::LoopCurrent) => {
                (context.loop_start.is_some_and(|first| local < first), "at the head of the loop")
            }
            Some(Label::Code(label)) => (
                context.declarations.labels[label].is_some_and(|it| local < it.next_local),
                "at that label",
            ),
            _ => (true, ""),
        };
        if exists || context.declarations.undeclared.contains(&local) {
            return Ok(());
        }
        let help = format!("for its present value, write `\\at({name}, Here)`");
        self.fail_with(span, format!("`{name}` does not exist {when}"), &help)
    }

    /// A constant or a variable of C.
    pub(super) fn lifted(&mut self, term: Term) -> Typed {
        let kind = match term.kind {
            TermKind::Int(value) => return Ok(number(value, term.span)),
            TermKind::Local(id) => FormulaKind::Local(id),
            TermKind::Global(id) => FormulaKind::Global(id),
            TermKind::Routine(id) => FormulaKind::Routine(id),
            _ => return unsupported("this term"),
        };
        Ok(Formula::new(kind, Sort::C(term.ty.unqualified()), term.span))
    }

    pub(super) fn label(&self, name: &str, span: Span) -> Typed<Label> {
        if let Some(position) = self.labels.iter().position(|known| **known == *name) {
            return Ok(Label::Parameter(position as u8));
        }
        let context = &self.typer.context;
        let in_code = context
            .labels
            .get(name)
            .filter(|(label, _)| context.declarations.labels[*label].is_some());
        Ok(match (name, self.site, in_code) {
            ("Init", Site::Theory | Site::TypeInvariant, _) => {
                return unsupported("`Init` in definitions");
            }
            ("Init", ..) => Label::Init,
            ("Here", Site::Theory, _) if self.labels.len() <= 1 => Label::Parameter(0),
            ("Here", Site::TypeInvariant, _) => Label::Here,
            (_, Site::Theory | Site::TypeInvariant, _) => {
                let help = "a definition takes labels after its name, as in `predicate Same{K, L}(int *p)`";
                return self.fail_with(span, format!("there is no label `{name}` here"), help);
            }
            ("Here", ..)
            | ("Pre" | "Old", Site::Entry | Site::Frame, _)
            | ("Post", Site::Postcondition, _) => Label::Here,
            ("Post", Site::Code(Label::Code(_)), _) => Label::Here,
            ("Old", Site::Code(old), _) => old,
            ("Pre" | "Old", ..) => Label::Pre,
            ("Post", Site::Frame, _) => return unsupported("`Post` in `assigns`"),
            ("Post", ..) => return self.fail(span, "`Post` can be used only in a postcondition"),
            ("LoopEntry", Site::Code(_), _) if context.loop_start.is_some() => Label::LoopEntry,
            ("LoopCurrent", Site::Code(_), _) if context.loop_start.is_some() => Label::LoopCurrent,
            ("LoopEntry" | "LoopCurrent", ..) => {
                return self.fail(span, format!("`{name}` can be used only in a loop"));
            }
            (_, Site::Code(_), Some(&(label, _))) => Label::Code(label),
            _ => {
                let known = PLAIN_LABELS.into_iter().chain(context.labels.keys().map(|it| &**it));
                let help = self.typer.suggestion(name, known.filter(|known| *known != name));
                let help = help
                    .as_deref()
                    .unwrap_or("a label of C must stand above the annotation that uses it");
                return self.fail_with(
                    span,
                    format!("there is no label `{}` here", written_name(name)),
                    help,
                );
            }
        })
    }

    pub(super) fn current_label(&self, span: Span) -> Typed<Label> {
        self.current.ok_or_else(|| Stop::Error(self.needs_label(span)))
    }

    pub(super) fn needs_label(&self, span: Span) -> Box<invar_report::Diagnostic> {
        let (text, label) = (self.typer.module.sources.excerpt(span), &self.labels[0]);
        let message =
            format!("there are several labels here, so `{text}` must say which state it is about");
        self.typer.error_with(span, message, format!("write `\\at({text}, {label})`"))
    }

    fn application(
        &mut self,
        name: &Lexeme,
        all: &[DefinitionId],
        labels: &[Lexeme],
        arguments: &[Expr],
        span: Span,
    ) -> Typed {
        let mut typed = Vec::with_capacity(arguments.len());
        for argument in arguments {
            typed.push(self.single(argument)?);
        }
        let id = self.overload(name, all, labels.len(), &typed, span)?;
        self.apply(id, labels, typed, span)
    }

    #[inline(never)]
    fn apply(
        &mut self,
        id: DefinitionId,
        written: &[Lexeme],
        arguments: Vec<Formula>,
        span: Span,
    ) -> Typed {
        let definition = self.typer.module.theory.definitions[id].clone();
        let count = usize::from(definition.labels);
        let mut labels = Vec::new();
        for label in written {
            labels.push(self.label(&label.text, label.span)?);
        }
        match (labels.len(), count) {
            (0, 1) => labels.push(self.current_label(span)?),
            // A definition that reads no state is the same in every one.
            (1, 0) => labels.clear(),
            (given, wanted) if given != wanted => {
                let name = &definition.name;
                let message = format!(
                    "`{name}` takes {wanted} label{}, but gets {given}",
                    if wanted == 1 { "" } else { "s" }
                );
                return self.fail_with(
                    span,
                    message,
                    &format!("labels follow the name, as in `{name}{{Pre, Here}}(...)`"),
                );
            }
            _ => {}
        }
        let mut converted = Vec::with_capacity(arguments.len());
        for (argument, &parameter) in arguments.into_iter().zip(&definition.parameters) {
            converted
                .push(self.coerced(argument, self.typer.module.theory.binders[parameter].sort)?);
        }
        if definition.result == Sort::Other {
            return unsupported("definitions over sets, lists and logic types");
        }
        Ok(Formula::new(FormulaKind::Apply(id, labels, converted), definition.result, span))
    }

    /// The definition whose parameters are nearest to the arguments.
    #[inline(never)]
    fn overload(
        &self,
        name: &Lexeme,
        all: &[DefinitionId],
        labels: usize,
        arguments: &[Formula],
        span: Span,
    ) -> Typed<DefinitionId> {
        let theory = &self.typer.module.theory;
        let sorts = |id: DefinitionId| {
            theory.definitions[id].parameters.iter().map(|&it| theory.binders[it].sort)
        };
        let mut candidates: Vec<_> =
            all.iter().copied().filter(|&id| sorts(id).len() == arguments.len()).collect();
        let distance = |id: DefinitionId| {
            let has_labels = usize::from(theory.definitions[id].labels).max(1) == labels.max(1);
            let each = arguments
                .iter()
                .zip(sorts(id))
                .map(|(argument, sort)| self.distance(argument, sort));
            Some((!has_labels, each.sum::<Option<u32>>()?))
        };
        if candidates.len() > 1 {
            let least = candidates.iter().filter_map(|&id| distance(id)).min();
            candidates.retain(|&id| least.is_some() && distance(id) == least);
        }
        if let [only] = candidates[..] {
            return Ok(only);
        }
        let name = written_name(&name.text);
        let spell = |sorts: &mut dyn Iterator<Item = Sort>| {
            format!(
                "`{name}({})`",
                sorts.map(|sort| self.spell(sort)).collect::<Vec<_>>().join(", ")
            )
        };
        let (fault, shown) =
            if candidates.is_empty() { ("no", all) } else { ("more than one", &candidates[..]) };
        let message =
            format!("{fault} definition fits {}", spell(&mut arguments.iter().map(|it| it.sort)));
        let known: Vec<_> = shown.iter().take(6).map(|&id| spell(&mut sorts(id))).collect();
        self.fail_with(span, message, &format!("there is {}", known.join(", and ")))
    }
}
