//! The types of the output: the user's, made unique, and those that casts and temporaries need.
//!
//! Every access is resolved against this table, and [`records`] reproduces its layouts exactly. So
//! a type that is simplified here makes the output less like the source, and never wrong. Of the
//! qualifiers, only the `const` of what a pointer points to is kept.

mod records;

use invar_base::{HashMap, HashSet, IndexSet};
use invar_ir::spelling::c_type;
use invar_ir::*;

use crate::names::Names;

/// How many pointers, arrays and functions a type may nest. What lies deeper is mere bytes.
const DEEPEST: u32 = 24;

const NUMBER_WORDS: [&str; 6] = ["signed", "unsigned", "char", "short", "int", "long"];

pub(crate) struct Types<'p> {
    source: &'p Symbols,
    pub model: DataModel,
    /// Two types are the same if their names are.
    pub table: Symbols,
    by_name: HashMap<String, TypeId>,
    imported: HashMap<TypeId, TypeId>,
    to_constants: HashSet<TypeId>,
    tags: Names,
    /// The records that the output names, and those whose members it needs.
    named: IndexSet<TypeId>,
    needed: IndexSet<TypeId>,
    layouts: HashMap<TypeId, records::Layout>,
}

fn unqualified(name: &str) -> &str {
    name.trim_start_matches("const ").trim_start_matches("volatile ")
}

/// The narrowest type of C that holds a scalar.
pub(crate) fn container(ty: Scalar) -> Scalar {
    match ty {
        Scalar::Int { bits, signed } if ty != Scalar::BOOL => {
            Scalar::Int { bits: bits.next_power_of_two().max(8), signed }
        }
        Scalar::Unbounded { .. } => Scalar::signed(64),
        _ => ty,
    }
}

impl<'p> Types<'p> {
    pub(crate) fn new(program: &'p Program) -> Self {
        let mut types = Self {
            source: &program.symbols,
            model: program.data_model,
            table: Symbols::default(),
            by_name: HashMap::default(),
            imported: HashMap::default(),
            to_constants: HashSet::default(),
            tags: Names::default(),
            named: IndexSet::default(),
            needed: IndexSet::default(),
            layouts: HashMap::default(),
        };
        types.import_records();
        types
    }

    pub(crate) fn shape(&self, ty: TypeId) -> &Shape {
        &self.table.types[ty].shape
    }

    pub(crate) fn size(&self, ty: TypeId) -> Option<u64> {
        self.table.types[ty].size
    }

    pub(crate) fn signature(&self, ty: TypeId) -> Option<&Signature> {
        self.table.types[ty].signature.as_ref()
    }

    pub(crate) fn scalar_of(&self, ty: TypeId) -> Option<Scalar> {
        match *self.shape(ty) {
            Shape::Number(scalar) => Some(scalar),
            Shape::Character => Some(Scalar::signed(8)),
            Shape::Pointer(_) => Some(Scalar::Pointer),
            _ => None,
        }
    }

    /// What a pointer points to, and whether that is `const`.
    pub(crate) fn target(&self, pointer: TypeId) -> Option<(TypeId, bool)> {
        let Shape::Pointer(target) = *self.shape(pointer) else { return None };
        Some((target, self.to_constants.contains(&pointer)))
    }

    pub(crate) fn element(&self, array: TypeId) -> Option<TypeId> {
        if let Shape::Array { element, .. } = *self.shape(array) { Some(element) } else { None }
    }

    pub(crate) fn innermost(&self, ty: TypeId) -> TypeId {
        std::iter::successors(Some(ty), |&ty| self.element(ty)).last().unwrap_or(ty)
    }

    pub(crate) fn is_void(&self, ty: TypeId) -> bool {
        self.table.types[ty].name == "void"
    }

    fn add(&mut self, name: String, size: Option<u64>, shape: Shape) -> TypeId {
        *self.by_name.entry(name).or_insert_with_key(|name| {
            let (name, enumerators) = (name.clone(), Vec::new());
            self.table.types.push(SourceType { name, size, shape, enumerators, signature: None })
        })
    }

    pub(crate) fn void(&mut self) -> TypeId {
        self.add("void".into(), None, Shape::Opaque)
    }

    /// A type that holds a scalar of which no more is known.
    pub(crate) fn plain(&mut self, ty: Scalar) -> TypeId {
        let ty = container(ty);
        let size = match ty {
            Scalar::Pointer => {
                let void = self.void();
                return self.pointer(void, false);
            }
            Scalar::Float(FloatFormat::Extended) => 8 + self.model.pointer_bytes(),
            _ => ty.bytes(self.model),
        };
        let shape = if ty == Scalar::signed(8) { Shape::Character } else { Shape::Number(ty) };
        self.add(self.number_name(ty), Some(size.into()), shape)
    }

    fn number_name(&self, ty: Scalar) -> String {
        match self.model {
            DataModel::Lp64 => c_type(ty).replace("long long", "long"),
            DataModel::Ilp32 => c_type(ty),
        }
    }

    /// A pointer to an array of unknown length is one to its elements.
    pub(crate) fn pointer(&mut self, target: TypeId, is_const: bool) -> TypeId {
        let flattened = self.element(target).filter(|_| self.size(target).is_none());
        let target = flattened.unwrap_or(target);
        let (name, size) = (self.spell(target, "*", is_const), self.model.pointer_bytes());
        let pointer = self.add(name, Some(size.into()), Shape::Pointer(target));
        if is_const {
            self.to_constants.insert(pointer);
        }
        pointer
    }

    pub(crate) fn array(&mut self, element: TypeId, length: Option<u64>) -> TypeId {
        let brackets = length.map_or("[]".into(), |length| format!("[{length}]"));
        let size = self.size(element).zip(length).map(|(size, length)| size.saturating_mul(length));
        self.add(self.spell(element, &brackets, false), size, Shape::Array { element, length })
    }

    pub(crate) fn bytes(&mut self, length: Option<u64>) -> TypeId {
        let byte = self.plain(Scalar::unsigned(8));
        self.array(byte, length)
    }

    pub(crate) fn function(&mut self, result: TypeId, parameters: Vec<TypeId>) -> TypeId {
        let name = self.spell(result, &self.parameter_list(&parameters), false);
        let function = self.add(name, None, Shape::Opaque);
        self.table.types[function].signature =
            Some(Signature { result, parameters, is_variadic: false });
        function
    }

    fn parameter_list(&self, parameters: &[TypeId]) -> String {
        let list: Vec<_> = parameters.iter().map(|&ty| self.spell(ty, "", false)).collect();
        format!("({})", if list.is_empty() { "void".into() } else { list.join(", ") })
    }

    pub(crate) fn import(&mut self, ty: TypeId) -> TypeId {
        self.import_within(ty, DEEPEST)
    }

    fn import_within(&mut self, id: TypeId, room: u32) -> TypeId {
        if let Some(&known) = self.imported.get(&id) {
            return known;
        }
        let source = &self.source.types[id];
        let name = unqualified(&source.name);
        let ty = match (&source.shape, &source.signature) {
            (Shape::Character, _) => self.plain(Scalar::signed(8)),
            (&Shape::Number(ty), _) if !source.enumerators.is_empty() => {
                self.enumeration(source, ty)
            }
            (&Shape::Number(ty), _) if name.split(' ').all(|it| NUMBER_WORDS.contains(&it)) => {
                self.add(name.into(), source.size, Shape::Number(ty))
            }
            (&Shape::Number(ty), _) => self.plain(ty),
            (Shape::Pointer(_), _) if room == 0 => self.plain(Scalar::Pointer),
            (&Shape::Pointer(target), _) => {
                let pointee = &self.source.types[target];
                let is_const =
                    pointee.name.starts_with("const ") && !pointee.name.contains(['*', '(']);
                let target = self.import_within(target, room - 1);
                self.pointer(target, is_const)
            }
            (&Shape::Array { element, length }, _) if room > 0 => {
                let element = self.import_within(element, room - 1);
                match self.size(element) {
                    Some(_) => self.array(element, length),
                    None if self.element(element).is_some() => element,
                    None => self.bytes(source.size),
                }
            }
            (_, Some(signature)) if room > 0 => self.import_signature(signature, room - 1),
            _ if source.size.is_some() && name != "void" => self.bytes(source.size),
            _ => self.void(),
        };
        self.imported.insert(id, ty);
        ty
    }

    /// C leaves the type of an enumeration to the compiler, so only its constants are kept.
    fn enumeration(&mut self, source: &SourceType, scalar: Scalar) -> TypeId {
        let plain = self.plain(scalar);
        let name = format!("{} {}", unqualified(&source.name), source.enumerators[0].0);
        let ty = self.add(name, self.size(plain), self.shape(plain).clone());
        self.table.types[ty].enumerators.clone_from(&source.enumerators);
        ty
    }

    /// As the IR calls functions: aggregates and variadic arguments go by pointer.
    fn import_signature(&mut self, signature: &Signature, room: u32) -> TypeId {
        let (mut result, mut parameters) = (self.import_within(signature.result, room), Vec::new());
        if self.scalar_of(result).is_none() && !self.is_void(result) {
            parameters.push(self.pointer(result, false));
            result = self.void();
        }
        for &parameter in &signature.parameters {
            let ty = self.import_within(parameter, room);
            parameters.push(if self.scalar_of(ty).is_some() { ty } else { self.pointer(ty, true) });
        }
        if signature.is_variadic {
            parameters.push(self.plain(Scalar::Pointer));
        }
        self.function(result, parameters)
    }

    /// A declaration, or with no declarator a type's name. The output then has what it names.
    pub(crate) fn declare(&mut self, ty: TypeId, declarator: &str, is_const: bool) -> String {
        self.need(ty);
        let mut pending = vec![ty];
        while let Some(part) = pending.pop() {
            match (self.shape(part), self.signature(part)) {
                (&Shape::Pointer(target), _) => pending.push(target),
                (&Shape::Array { element, .. }, _) => {
                    self.need(element);
                    pending.push(element);
                }
                (_, Some(it)) => pending.extend(it.parameters.iter().chain([&it.result])),
                _ if self.is_tagged(part) => drop(self.named.insert(part)),
                _ => {}
            }
        }
        self.spell(ty, declarator, is_const)
    }

    pub(crate) fn name(&mut self, ty: TypeId) -> String {
        self.declare(ty, "", false)
    }

    fn is_tagged(&self, ty: TypeId) -> bool {
        let name = &self.table.types[ty].name;
        name.starts_with("struct ") || name.starts_with("union ")
    }

    /// Makes the output define a type, and not merely name it.
    pub(crate) fn need(&mut self, ty: TypeId) {
        let ty = self.innermost(ty);
        if let Shape::Record { .. } = self.shape(ty) {
            self.needed.insert(ty);
        }
    }

    fn spell(&self, mut ty: TypeId, declarator: &str, mut is_const: bool) -> String {
        let mut declarator = String::from(declarator);
        let bound = |it: &str| if it.starts_with('*') { format!("({it})") } else { it.into() };
        loop {
            let qualifier = if is_const { "const " } else { "" };
            (ty, declarator) = match (self.shape(ty), self.signature(ty)) {
                (&Shape::Pointer(target), _) => {
                    is_const = self.to_constants.contains(&ty);
                    (target, format!("*{qualifier}{declarator}"))
                }
                (&Shape::Array { element, length }, _) => {
                    let length = length.map(|length| length.to_string()).unwrap_or_default();
                    (element, format!("{}[{length}]", bound(&declarator)))
                }
                (_, Some(Signature { result, parameters, .. })) => {
                    is_const = false;
                    (*result, bound(&declarator) + &self.parameter_list(parameters))
                }
                _ => {
                    let SourceType { name, enumerators, .. } = &self.table.types[ty];
                    let number = self.scalar_of(ty).filter(|_| !enumerators.is_empty());
                    let name = number.map_or(name.clone(), |it| self.number_name(it));
                    let is_tight = declarator.is_empty() || declarator.starts_with('[');
                    let gap = if is_tight { "" } else { " " };
                    return format!("{qualifier}{name}{gap}{declarator}");
                }
            };
        }
    }
}
