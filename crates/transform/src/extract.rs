//! Copies what some entries can run into a program of its own.
//!
//! Everything is numbered in the order in which it is met from those entries. So the result does
//! not depend on what else the whole program has, and making it takes time in step with its size.

use invar_base::{HashMap, HashSet, Idx, IndexSet, IndexVec};
use invar_ir::*;

use crate::references::{Refers, Visitor};

pub struct Extract {
    /// It has no assumptions, warnings or premises: those are the whole program's.
    pub program: Program,
    /// What the whole program calls the functions that have a body here.
    pub functions: Vec<FunctionId>,
    /// What it calls each check. `None` for one that is only mentioned here, and cannot fail.
    pub checks: IndexVec<CheckId, Option<CheckId>>,
}

/// The old numbers of some things, in the order of their new ones.
#[derive(Default)]
struct Numbering(IndexSet<u32>);

impl Numbering {
    fn renumber<I: Idx>(&mut self, id: &mut I) {
        *id = I::from_usize(self.0.insert_full(id.index() as u32).0);
    }

    fn new_number<I: Idx>(&self, id: I) -> Option<I> {
        self.0.get_index_of(&(id.index() as u32)).map(I::from_usize)
    }

    fn old_number<I: Idx>(&self, new: usize) -> Option<I> {
        self.0.get_index(new).map(|&old| I::from_usize(old as usize))
    }
}

#[derive(Default)]
struct Renamer {
    allocations: Numbering,
    bound: Numbering,
    types: Numbering,
    checks: Numbering,
    definitions: Numbering,
    failures: Numbering,
    functions: Numbering,
    inputs: Numbering,
    marks: Numbering,
    objects: Numbering,
    scopes: Numbering,
    variables: Numbering,
    exprs: HashMap<ExprId, ExprId>,
    arena: Exprs,
}

struct Copier<'a> {
    whole: &'a Program,
    new: Renamer,
}

macro_rules! renumbers {
    ($($method:ident: $ty:ty => $numbering:ident),*) => {
        $(fn $method(&mut self, id: &mut $ty) {
            self.new.$numbering.renumber(id);
        })*
    };
}

impl Visitor for Copier<'_> {
    renumbers!(
        allocation: AllocationId => allocations, bound: BoundId => bound, c_type: TypeId => types,
        check: CheckId => checks, definition: DefinitionId => definitions,
        failure: FailureId => failures, function: FunctionId => functions, input: InputId => inputs,
        mark: MarkId => marks, object: ObjectId => objects, scope: ScopeId => scopes,
        variable: VarId => variables
    );

    fn span(&mut self, _: &mut Span) {}

    fn expr(&mut self, id: &mut ExprId) {
        if !self.new.exprs.contains_key(id) {
            let Expr { ty, mut kind } = self.whole.exprs[*id].clone();
            kind.visit(self);
            self.new.exprs.insert(*id, self.new.arena.add(ty, kind));
        }
        *id = self.new.exprs[id];
    }
}

/// The functions that some entries can run, and the globals that those use.
#[derive(Default)]
struct Reach {
    functions: IndexSet<FunctionId>,
    places: IndexSet<Place>,
    checks: HashSet<CheckId>,
    seen: HashSet<ExprId>,
    /// It may run code that it does not name.
    is_open: bool,
}

/// The global that a statement of a start function gives any value.
fn chosen_global(program: &Program, statement: &Statement) -> Option<Place> {
    let (place, site) = match *statement {
        Statement::Input(variable, site) => (Place::Variable(variable), site),
        Statement::Havoc { to, length: None, input } => match program.exprs[to].kind {
            ExprKind::Object(object) => (Place::Object(object), input),
            _ => return None,
        },
        _ => return None,
    };
    (program.inputs[site].source == InputSource::Global && is_static(program, place))
        .then_some(place)
}

fn is_static(program: &Program, place: Place) -> bool {
    match place {
        Place::Variable(id) => {
            matches!(program.variables[id].storage, VariableStorage::Global { .. })
        }
        Place::Object(id) => matches!(program.objects[id].storage, ObjectStorage::Static { .. }),
    }
}

impl Reach {
    fn new(program: &Program, entries: &[EntryId]) -> Self {
        let (mut reach, mut functions, mut places) = (Self::default(), 0, 0);
        reach.functions.extend(entries.iter().map(|&entry| program.entries[entry].start));
        loop {
            if let Some(&function) = reach.functions.get_index(functions) {
                program.functions[function].nodes.iter().for_each(|node| reach.node(program, node));
                functions += 1;
            } else if let Some(&place) = reach.places.get_index(places) {
                reach.initial(program, place);
                places += 1;
            } else if std::mem::take(&mut reach.is_open) {
                // A pointer from outside may be to any function whose address is taken anywhere.
                program.exprs.iter().for_each(|(_, expr)| reach.functions.extend(address(expr)));
            } else {
                return reach;
            }
        }
    }

    fn node(&mut self, program: &Program, node: &Node) {
        for statement in node.statements.iter().filter(|it| chosen_global(program, it).is_none()) {
            statement.operands().into_iter().for_each(|operand| self.expr(program, operand));
            self.note(program, statement.target().map(Place::Variable));
            self.checks.extend(match *statement {
                Statement::Call { callee: Callee::Direct(callee), .. } => {
                    self.functions.insert(callee);
                    None
                }
                Statement::Call { callee: Callee::Pointer { mismatch: check, .. }, .. }
                | Statement::Unsupported { check, effect: UnknownEffect::Everything } => {
                    self.is_open = true;
                    Some(check)
                }
                Statement::Check { check, .. } | Statement::Unsupported { check, .. } => {
                    Some(check)
                }
                Statement::Allocate { site, .. } => match program.allocations[site].lifetime {
                    Lifetime::Heap { leak } => leak,
                    Lifetime::Call => None,
                },
                _ => None,
            });
        }
        node.exit.operand().into_iter().for_each(|operand| self.expr(program, operand));
    }

    fn initial(&mut self, program: &Program, place: Place) {
        match place {
            Place::Variable(id) => {
                if let VariableStorage::Global { initial } = program.variables[id].storage {
                    self.expr(program, initial);
                }
            }
            Place::Object(id) => {
                let ObjectStorage::Static { initial, .. } = &program.objects[id].storage else {
                    return;
                };
                for part in initial {
                    if let Initial::Value { value, .. } = *part {
                        self.expr(program, value);
                    }
                }
            }
        }
    }

    fn note(&mut self, program: &Program, place: Option<Place>) {
        self.places.extend(place.filter(|&place| is_static(program, place)));
    }

    fn expr(&mut self, program: &Program, id: ExprId) {
        if self.seen.insert(id) {
            let expr = &program.exprs[id];
            self.functions.extend(address(expr));
            self.note(
                program,
                match expr.kind {
                    ExprKind::Var(variable) | ExprKind::Written(variable) => {
                        Some(Place::Variable(variable))
                    }
                    ExprKind::Object(object) => Some(Place::Object(object)),
                    _ => None,
                },
            );
            expr.kind.operands().for_each(|operand| self.expr(program, operand));
        }
    }
}

pub(crate) fn address(expr: &Expr) -> Option<FunctionId> {
    if let ExprKind::Function(function) = expr.kind { Some(function) } else { None }
}

/// The checks that some execution from these entries may get to, as far as calls tell.
pub fn checks_from(program: &Program, entries: &[EntryId]) -> HashSet<CheckId> {
    Reach::new(program, entries).checks
}

/// A function that is named and never run.
fn shell(function: &Function) -> Function {
    let Function { name, origin, span, result, .. } = function;
    let (statements, scope) = (Vec::new(), ScopeId::new(0));
    let node = Node { statements, exit: Exit::Halt(None), role: Role::Hidden, span: *span, scope };
    Function { nodes: vec![node].into(), ..Function::new(name.clone(), *origin, *span, *result) }
}

/// The program that these entries see of `whole`.
pub fn extract(whole: &Program, entries: &[EntryId]) -> Extract {
    let mut reach = Reach::new(whole, entries);
    let mut copier = Copier { whole, new: Renamer::default() };
    let mut program = Program {
        data_model: whole.data_model,
        entries: entries.iter().map(|&entry| whole.entries[entry]).collect(),
        undefined: whole.undefined.clone(),
        sources: whole.sources.clone(),
        ..Program::default()
    };
    copier.scope(&mut ScopeId::new(0));
    program.entries.raw.visit(&mut copier);
    program.theory.laws.clone_from(&whole.theory.laws);
    program.theory.laws.visit(&mut copier);
    let heaps = entries.iter().filter_map(|&entry| whole.given_heap(entry));
    program.theory.heaps = heaps.cloned().collect();
    program.theory.heaps.visit(&mut copier);
    let is_used = |place| reach.places.contains(&place);
    // Whether an address is taken shows only in the expressions that there are.
    let has_pointer_calls =
        reach.functions.iter().flat_map(|&id| &whole.functions[id].nodes).any(|node| {
            node.statements
                .iter()
                .any(|it| matches!(it, Statement::Call { callee: Callee::Pointer { .. }, .. }))
        });
    if has_pointer_calls {
        whole
            .exprs
            .iter()
            .filter(|it| address(it.1).is_some())
            .for_each(|(mut id, _)| copier.expr(&mut id));
    }

    loop {
        let mut has_grown = false;
        macro_rules! copy {
            ($numbering:ident => $($path:ident).+) => {
                while let Some(old) = copier.new.$numbering.0.get_index(program.$($path).+.len()).copied() {
                    let mut item = whole.$($path).+.raw[old as usize].clone();
                    item.visit(&mut copier);
                    program.$($path).+.push(item);
                    has_grown = true;
                }
            };
        }
        while let Some(old) = copier.new.functions.old_number::<FunctionId>(program.functions.len())
        {
            let source = &whole.functions[old];
            let mut function =
                if reach.functions.contains(&old) { source.clone() } else { shell(source) };
            for node in function.nodes.iter_mut().filter(|_| source.origin == Origin::Generated) {
                node.statements.retain(|it| chosen_global(whole, it).is_none_or(is_used));
            }
            function.visit(&mut copier);
            program.functions.push(function);
            has_grown = true;
        }
        copy!(allocations => allocations);
        copy!(checks => checks);
        copy!(failures => failures);
        copy!(inputs => inputs);
        copy!(scopes => symbols.scopes);
        copy!(variables => variables);
        copy!(objects => objects);
        copy!(types => symbols.types);
        copy!(definitions => theory.definitions);
        if !has_grown {
            break;
        }
    }

    let Renamer { arena, bound, marks, checks, variables, objects, .. } = copier.new;
    program.exprs = arena;
    program.theory.bound =
        bound.0.iter().map(|&old| whole.theory.bound.raw[old as usize].clone()).collect();
    program.theory.marks =
        marks.0.iter().map(|&old| whole.theory.marks.raw[old as usize].clone()).collect();
    let shown = whole.symbols.globals.iter().filter(|&&place| is_used(place));
    program.symbols.globals = shown
        .filter_map(|&place| match place {
            Place::Variable(id) => variables.new_number(id).map(Place::Variable),
            Place::Object(id) => objects.new_number(id).map(Place::Object),
        })
        .collect();
    let checks = checks.0.iter().map(|&old| reach.checks.take(&CheckId::from_raw(old))).collect();
    debug_assert_eq!(program.validate(), Ok(()));
    Extract { program, functions: reach.functions.into_iter().collect(), checks }
}
