//! Calls, the types of functions, and which models go out as calls of the real library.

use invar_base::{HashSet, IndexSet};
use invar_ir::spelling::Binding;
use invar_ir::*;

use crate::names::Symbol;
use crate::writer::{Value, Writer, atom};

/// The functions that keep no state, and that both the C library and CBMC have.
const LIBRARY: &str = "malloc calloc realloc free memcpy memmove memset memcmp strlen strcpy strncpy \
    strcat strncat strcmp strncmp strcasecmp strncasecmp strdup abs labs llabs atoi atol rand puts putchar \
    isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit \
    tolower toupper";

const ERRNO: &str = "__invar_errno";

fn math_name(function: MathFunction) -> &'static str {
    use MathFunction::*;
    match function {
        Abs => "fabs",
        CopySign => "copysign",
        Floor => "floor",
        Ceil => "ceil",
        Truncate => "trunc",
        Round => "round",
        RoundEven => "nearbyint",
        Sqrt => "sqrt",
        Cbrt => "cbrt",
        Remainder => "fmod",
        Pow => "pow",
        Hypot => "hypot",
        Exp => "exp",
        Exp2 => "exp2",
        Log => "log",
        Log2 => "log2",
        Log10 => "log10",
        Sin => "sin",
        Cos => "cos",
        Tan => "tan",
        Asin => "asin",
        Acos => "acos",
        Atan => "atan",
        Atan2 => "atan2",
        Sinh => "sinh",
        Cosh => "cosh",
        Tanh => "tanh",
    }
}

/// Every expression that a function's statements and exits contain.
fn contents<'p>(
    program: &'p Program,
    function: &'p Function,
) -> impl Iterator<Item = &'p ExprKind> {
    let operands = |node: &'p Node| {
        node.statements.iter().flat_map(Statement::operands).chain(node.exit.operand())
    };
    let parts = function.nodes.iter().flat_map(operands).flat_map(|id| program.exprs.walk(id));
    parts.map(|id| &program.exprs[id].kind)
}

/// A function, and all that it may call by name.
fn called_from(program: &Program, id: FunctionId) -> IndexSet<FunctionId> {
    let (mut called, mut done) = (IndexSet::from_iter([id]), 0);
    while let Some(&next) = called.get_index(done) {
        for statement in program.functions[next].nodes.iter().flat_map(|node| &node.statements) {
            if let Statement::Call { callee: Callee::Direct(callee), .. } = *statement {
                called.insert(callee);
            }
        }
        done += 1;
    }
    called
}

impl Writer<'_> {
    /// A slice may have dropped an argument that its copy of a model does not read, and the real
    /// function would. The library's state is not the models', either.
    pub(crate) fn is_library(&mut self, id: FunctionId) -> bool {
        let (program, reads_errno) = (self.program, self.reads_errno);
        let function = &program.functions[id];
        let is_state = |kind: &ExprKind| match *kind {
            ExprKind::Object(object) => {
                let Object { storage, declaration, .. } = &program.objects[object];
                matches!(storage, ObjectStorage::Static { read_only: false, .. })
                    && (reads_errno || declaration.as_ref().is_none_or(|it| it.name != ERRNO))
            }
            ExprKind::Var(variable) => {
                matches!(program.variables[variable].storage, VariableStorage::Global { .. })
            }
            _ => false,
        };
        let decide = || {
            let is_own_math = |kind: &ExprKind| matches!(*kind, ExprKind::Math(it, ..) if function.name.starts_with(math_name(it)) && function.name.len() <= math_name(it).len() + 1);
            let is_known = LIBRARY.split(' ').any(|name| name == function.name)
                || contents(program, function).any(is_own_math);
            let variable =
                |kind: &ExprKind| if let ExprKind::Var(it) = *kind { Some(it) } else { None };
            let read: HashSet<_> = contents(program, function).filter_map(variable).collect();
            is_known
                && function.parameters.iter().all(|parameter| read.contains(parameter))
                && !called_from(program, id)
                    .iter()
                    .any(|&it| contents(program, &program.functions[it]).any(is_state))
        };
        function.origin == Origin::Model
            && function.c_type.is_some()
            && *self.is_library.entry(id).or_insert_with(decide)
    }

    /// The mark of a function.
    pub(crate) fn callee(&mut self, id: FunctionId) -> String {
        if !self.is_library(id) {
            return self.mark(Symbol::Function(id));
        }
        let (name, ty) = (&self.program.functions[id].name, self.function_type(id));
        self.external(name, ty)
    }

    pub(crate) fn external(&mut self, name: &str, ty: TypeId) -> String {
        if !self.prototypes.contains_key(name) {
            let prototype = self.types.declare(ty, name, false) + ";";
            self.prototypes.insert(name.into(), prototype);
        }
        self.mark(Symbol::External(name.into()))
    }

    /// It also settles the types of the parameters.
    pub(crate) fn function_type(&mut self, id: FunctionId) -> TypeId {
        if let Some(&known) = self.function_types.get(&id) {
            return known;
        }
        let function = &self.program.functions[id];
        let declared = function.c_type.map(|ty| self.types.import(ty));
        let signature = declared.and_then(|ty| self.types.signature(ty).cloned());
        let mut parameters = Vec::new();
        for (position, &parameter) in function.parameters.iter().enumerate() {
            let Variable { ty, declaration, .. } = &self.program.variables[parameter];
            let given = signature.as_ref().and_then(|it| it.parameters.get(position).copied());
            let given =
                given.filter(|&it| declaration.is_none() && self.types.scalar_of(it) == Some(*ty));
            let ty = given.unwrap_or_else(|| self.variable_type(parameter));
            self.variable_types.insert(parameter, ty);
            parameters.push(ty);
        }
        let gives_value =
            function.nodes.iter().any(|node| matches!(node.exit, Exit::Return(Some(_))));
        let is_fixed =
            self.addressed.contains(&id) || self.is_library(id) || function.name == "main";
        let result = match function.result.filter(|_| gives_value || is_fixed) {
            _ if self.starts.contains(&id) => self.types.plain(crate::numbers::INT),
            Some(scalar) => {
                let declared = signature
                    .map(|it| it.result)
                    .filter(|&it| self.types.scalar_of(it) == Some(scalar));
                declared.unwrap_or_else(|| self.types.plain(scalar))
            }
            None => self.types.void(),
        };
        let ty = self.types.function(result, parameters);
        self.function_types.insert(id, ty);
        ty
    }

    pub(crate) fn result_type(&mut self, id: FunctionId) -> TypeId {
        let ty = self.function_type(id);
        self.types.signature(ty).expect("it is a function").result
    }

    pub(crate) fn gives_value(&mut self, callee: Callee) -> bool {
        let Callee::Direct(id) = callee else { return true };
        let result = self.result_type(id);
        !self.types.is_void(result)
    }

    /// Whether a call is of a library model with nothing left in it.
    pub(crate) fn is_idle(&self, callee: Callee) -> bool {
        let Callee::Direct(id) = callee else { return false };
        let Function { origin, nodes, .. } = &self.program.functions[id];
        let is_idle =
            |node: &Node| node.statements.is_empty() && matches!(node.exit, Exit::Return(None));
        *origin != Origin::User && is_idle(&nodes[Function::ENTRY])
    }

    pub(crate) fn call(
        &mut self,
        result: Option<VarId>,
        callee: Callee,
        arguments: &[ExprId],
    ) -> Value {
        let (name, ty) = match callee {
            Callee::Direct(id) => (self.callee(id), self.function_type(id)),
            Callee::Pointer { target, .. } => self.pointed_function(target, result, arguments),
        };
        let Signature { result, parameters, .. } =
            self.types.signature(ty).cloned().expect("it is a function");
        let mut list: Vec<_> = arguments
            .iter()
            .zip(parameters)
            .map(|(&id, ty)| self.converted(id, ty).code.text)
            .collect();
        if let Callee::Direct(id) = callee
            && self.is_library(id)
            && let Some((text, &size)) = list.last_mut().zip(arguments.last())
        {
            for statement in
                self.program.functions[id].nodes.iter().flat_map(|node| &node.statements)
            {
                if let Statement::Allocate { site, .. } = *statement {
                    *text = self.in_elements(size, site).unwrap_or(std::mem::take(text));
                }
            }
        }
        Value::new(atom(format!("{name}({})", list.join(", "))), result)
    }

    fn pointed_function(
        &mut self,
        target: ExprId,
        result: Option<VarId>,
        arguments: &[ExprId],
    ) -> (String, TypeId) {
        let pointer = self.value(target);
        self.accessed(target, None, false);
        let (own, wanted) = (
            self.types.target(pointer.ty).map(|it| it.0),
            result.map(|it| self.program.variables[it].ty),
        );
        let signature = own.and_then(|own| self.types.signature(own)).cloned();
        let given: Vec<_> = arguments.iter().map(|&id| self.exprs[id].ty).collect();
        let declared = signature.as_ref().map(|it| it.result);
        let declared =
            declared.filter(|&it| wanted.is_none() || self.types.scalar_of(it) == wanted);
        if let (Some(own), Some(signature), Some(_)) = (own, signature, declared)
            && signature
                .parameters
                .iter()
                .map(|&it| self.types.scalar_of(it))
                .eq(given.iter().copied().map(Some))
        {
            return (pointer.code.at_least(Binding::Postfix), own);
        }
        let parameters = given.into_iter().map(|ty| self.types.plain(ty)).collect();
        let result =
            declared.or(wanted.map(|ty| self.types.plain(ty))).unwrap_or_else(|| self.types.void());
        let function = self.types.function(result, parameters);
        (self.pointing_to(pointer, function).code.at_least(Binding::Postfix), function)
    }

    /// A size as a number of the elements that a block is for. CBMC takes a block's type from it.
    pub(crate) fn in_elements(&mut self, size: ExprId, site: AllocationId) -> Option<String> {
        let element = self.types.import(self.program.allocations[site].element?);
        let unit = self.types.size(element).filter(|&unit| unit > 1)?;
        let count = match (self.constant(size), self.kind(size)) {
            (Some(bytes), _) if bytes == unit => String::new(),
            (Some(bytes @ 1..), _) if bytes % unit == 0 => format!("{} * ", bytes / unit),
            (_, ExprKind::Binary(BinaryOp::Multiply, left, right))
                if self.exprs[size].ty
                    == Scalar::unsigned(8 * self.types.model.pointer_bytes()) =>
            {
                let sides = [(left, right), (right, left)];
                let (count, _) = sides.into_iter().find(|it| self.constant(it.1) == Some(unit))?;
                self.unconverted(count, false).code.at_least(Binding::Prefix) + " * "
            }
            _ => return None,
        };
        Some(format!("{count}sizeof({})", self.types.name(element)))
    }

    pub(crate) fn math(
        &mut self,
        function: MathFunction,
        first: ExprId,
        second: Option<ExprId>,
    ) -> Value {
        let scalar = self.exprs[first].ty;
        let suffix = match scalar {
            Scalar::Float(FloatFormat::Single) => "f",
            Scalar::Float(FloatFormat::Extended) => "l",
            _ => "",
        };
        let ty = self.types.plain(scalar);
        let list: Vec<_> =
            [first].into_iter().chain(second).map(|id| self.converted(id, ty).code.text).collect();
        let signature = self.types.function(ty, vec![ty; list.len()]);
        let name = self.external(&format!("{}{suffix}", math_name(function)), signature);
        Value::new(atom(format!("{name}({})", list.join(", "))), ty)
    }
}
