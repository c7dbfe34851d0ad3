//! The linked program, typed: the functions and static objects of all its files, and those of the
//! library, which are typed when they are first needed.
//!
//! The user's external names and the library's are kept apart, so that a model never calls the
//! user's function of the same name.

use std::rc::Rc;

use invar_base::{HashMap, IndexVec, Int};
use invar_ir::{Access, FileId, Sources, Span, UnknownEffect};
use invar_report::Diagnostic;

use crate::library::{Library, Lookup, canonical_name};
use crate::logic::{Contract, DefinitionId, Theory};
use crate::predicates::Given;
use crate::syntax::Environment;
use crate::tree::{Body, GlobalId, RoutineId, Term, TermKind};
use crate::types::{Type, Types};
use crate::typing;

/// The error is boxed to keep the frames of recursive functions small.
pub type Outcome<T> = Result<T, Box<Diagnostic>>;

pub struct Module<'a> {
    pub types: Types,
    pub sources: Sources,
    pub globals: IndexVec<GlobalId, Global>,
    pub routines: IndexVec<RoutineId, Routine>,
    pub externals: HashMap<(Side, String), External>,
    /// Equal string literals are one object, as gcc makes them.
    pub strings: HashMap<(Type, Rc<[u8]>), GlobalId>,
    pub theory: Theory,
    /// By fingerprint, the first definition of each annotation, and the one of each `\sum`.
    pub known_logic: HashMap<Vec<u8>, DefinitionId>,
    /// The comments that hold ghost code, in order.
    pub ghosts: Vec<Span>,
    /// The comments that just fail to be annotations.
    pub near_misses: Vec<Span>,
    /// Constructs that make all that the program does unknown, each with the reason.
    pub obstacles: Vec<(Span, String)>,
    /// What `asm("name")` calls a function or a variable, and where.
    pub assembler_names: Vec<(String, External, Span)>,
    /// Functions that run before `main`, each with its priority.
    pub constructors: Vec<(u64, RoutineId)>,
    /// The user's functions that a file calls and never declares.
    pub undeclared: Vec<RoutineId>,
    pub va_list: Option<Type>,
    pub reads_volatile: bool,
    pub predicates: Vec<Given>,
    pub monitor_files: Vec<FileId>,
    /// The program's variable for each that a monitor only declares.
    pub borrowed: HashMap<GlobalId, GlobalId>,
    library: Library<'a>,
    provisions: HashMap<String, Provision>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    User,
    Library,
    /// The monitors of one file of rules.
    Monitor(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum External {
    Global(GlobalId),
    Routine(RoutineId),
}

/// What the library has for a name.
#[derive(Clone, Debug)]
pub enum Provision {
    Model(External),
    Unmodelled { effect: UnknownEffect, reason: String },
    Nothing,
}

#[derive(Debug)]
pub struct Global {
    /// Absent for a literal.
    pub name: Option<String>,
    pub ty: Type,
    pub span: Span,
    pub side: Side,
    pub is_at_file_scope: bool,
    pub is_defined: bool,
    pub is_weak: bool,
    pub is_string: bool,
    /// A pointer to it, or into it, is computed.
    pub escapes: bool,
    pub alignment: u64,
    pub initial: Option<Rc<Image>>,
}

/// What a static object starts with: zero, and then these writes in order.
#[derive(Debug, Default)]
pub struct Image {
    pub pieces: Vec<(u64, Piece)>,
    pub extent: u64,
    /// An operation in the initialiser that overflows its type.
    pub overflow: Option<(Span, Type)>,
}

#[derive(Clone, Debug)]
pub enum Piece {
    Value(Access, Constant),
    Bytes(Rc<[u8]>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constant {
    /// Also a pointer that was made from an integer.
    Int(Int),
    Float(u128),
    /// A pointer, or an integer that is as wide, at an offset in bytes.
    Address(External, Int),
}

#[derive(Debug)]
pub struct Routine {
    pub name: String,
    pub ty: Type,
    pub span: Span,
    pub side: Side,
    pub is_static: bool,
    /// Its definition gives way to another: it is `inline` or `weak`.
    pub is_replaceable: bool,
    pub is_referenced: bool,
    pub never_returns: bool,
    /// A header of the C library declares it.
    pub is_standard: bool,
    pub contract: Rc<Contract>,
    /// The fingerprint of the clauses of each declaration that has gone into it.
    pub contract_prints: Vec<Vec<u8>>,
    pub body: Option<Rc<Body>>,
    /// The function that its `alias` attribute names.
    pub alias: Option<RoutineId>,
}

impl Global {
    pub fn new(name: Option<String>, ty: Type, span: Span, side: Side) -> Self {
        Self {
            name,
            ty,
            span,
            side,
            is_at_file_scope: false,
            is_defined: false,
            is_weak: false,
            is_string: false,
            escapes: false,
            alignment: 1,
            initial: None,
        }
    }
}

impl<'a> Module<'a> {
    pub fn new(environment: &Environment<'a>) -> Self {
        Self {
            types: Types::new(environment.options),
            sources: Sources::default(),
            globals: IndexVec::new(),
            routines: IndexVec::new(),
            externals: HashMap::default(),
            strings: HashMap::default(),
            theory: Theory::default(),
            known_logic: HashMap::default(),
            ghosts: Vec::new(),
            near_misses: Vec::new(),
            obstacles: Vec::new(),
            assembler_names: Vec::new(),
            constructors: Vec::new(),
            undeclared: Vec::new(),
            va_list: None,
            reads_volatile: false,
            predicates: Vec::new(),
            monitor_files: Vec::new(),
            borrowed: HashMap::default(),
            library: Library::new(environment),
            provisions: HashMap::default(),
        }
    }

    /// Must come after the user's files and before the first model.
    pub fn note_use_of_files(&mut self) {
        let is_opener = |name: &str| matches!(canonical_name(name), "fopen" | "tmpfile");
        let mut called = self.routines.iter().filter(|it| it.is_referenced && it.body.is_none());
        self.library.environment.opens_files = called.any(|it| is_opener(&it.name));
    }

    pub fn opens_files(&self) -> bool {
        self.library.environment.opens_files
    }

    /// Types the library's model of a name, the first time that it is asked for.
    pub fn provision(&mut self, name: &str) -> Outcome<Provision> {
        let canonical = canonical_name(name);
        if let Some(known) = self.provisions.get(canonical) {
            return Ok(known.clone());
        }
        let provision = match self.library.look_up(name, &mut self.sources) {
            Lookup::Model(unit) => {
                // A model that calls itself before it is declared must not be loaded again.
                self.provisions.insert(canonical.into(), Provision::Nothing);
                typing::add_unit(self, &unit, Side::Library)?;
                let defined = self.external(Side::Library, canonical);
                defined.map_or(Provision::Nothing, Provision::Model)
            }
            Lookup::Unmodelled { effect, reason } => Provision::Unmodelled { effect, reason },
            Lookup::NotStandard => Provision::Nothing,
        };
        self.provisions.insert(canonical.into(), provision.clone());
        Ok(provision)
    }

    pub fn external(&self, side: Side, name: &str) -> Option<External> {
        self.externals.get(&(side, name.to_owned())).copied()
    }

    pub fn is_built_in(&self, file: FileId) -> bool {
        self.sources.files[file].is_built_in
    }

    /// The bytes of a string literal with its terminator, given the array or a pointer to its start.
    pub fn literal_bytes(&self, term: &Term) -> Option<Rc<[u8]>> {
        let array = match &term.unconverted().kind {
            TermKind::Address(array) => array,
            _ => term,
        };
        let TermKind::Global(id) = array.kind else { return None };
        let global = &self.globals[id];
        match &global.initial.as_ref()?.pieces[..] {
            [(0, Piece::Bytes(bytes))] if global.is_string => Some(bytes.clone()),
            _ => None,
        }
    }

    pub fn is_read_only(&self, id: GlobalId) -> bool {
        let global = &self.globals[id];
        global.is_string || global.is_defined && self.types.is_read_only(global.ty)
    }

    /// A literal's text up to its terminator.
    pub fn literal_text(&self, term: &Term) -> Option<String> {
        let bytes = self.literal_bytes(term)?;
        Some(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next()?).into_owned())
    }

    pub fn error(&self, span: Span, message: String, help: Option<String>) -> Box<Diagnostic> {
        Box::new(self.sources.diagnose(span, message, help))
    }
}
