//! Statements and the exits of nodes.

use invar_base::Int;
use invar_ir::spelling::Binding;
use invar_ir::*;

use crate::checks::Operation;
use crate::initializers::Image;
use crate::names::{Symbol, SymbolId, mark};
use crate::structure::Ending;
use crate::tree::Item;
use crate::types::container;
use crate::writer::{Value, Writer, atom};

/// The label at the end of a function that has a result, for the paths that give none.
pub(crate) const END: NodeId = NodeId::from_raw_unchecked(u32::MAX - 1);

/// `target = value`, or its short form.
fn assignment(target: &Value, value: &Value) -> String {
    match value.parts.as_deref() {
        Some((left, operator, right)) if *left == target.code.text => match (*operator, &**right) {
            ("+" | "-", "1") => {
                format!("{}{operator}{operator}", target.code.at_least(Binding::Postfix))
            }
            _ => format!("{left} {operator}= {right}"),
        },
        _ => format!("{} = {}", target.code.text, value.code.text),
    }
}

impl Writer<'_> {
    pub(crate) fn statements(&mut self, mut statements: &[Statement], out: &mut Vec<Item>) {
        while let [first, ..] = statements {
            self.locate(first);
            let count = match self.printed_together(statements) {
                count @ 2.. => {
                    out.push(Item::Do(self.print(&statements[..count]).code.text));
                    count
                }
                _ => {
                    self.statement(first, out);
                    1 + self.initialization(first, &statements[1..], out).unwrap_or(0)
                }
            };
            statements = &statements[count..];
            self.performed.clear();
            self.refuse_obstacle();
        }
    }

    fn locate(&mut self, statement: &Statement) {
        match *statement {
            Statement::Check { check, .. } | Statement::Unsupported { check, .. } => {
                self.frame.span = Some(self.program.checks[check].span);
            }
            Statement::Call { span, .. } => self.frame.span = Some(span),
            Statement::Havoc { input, .. } => {
                self.frame.span = Some(self.program.inputs[input].span)
            }
            _ => {}
        }
    }

    pub(crate) fn statement(&mut self, statement: &Statement, out: &mut Vec<Item>) {
        let text = match *statement {
            Statement::Assign(target, value) => {
                let ty = self.variable_type(target);
                let value = self.converted(value, ty);
                return out.push(self.assign(target, value));
            }
            Statement::Unset(variable) => {
                let matters = self.frame.read_unwritten.contains(&variable);
                let local = self.symbol(Symbol::Place(Place::Variable(variable)));
                return out.push(Item::Begin { local, matters });
            }
            Statement::Call { result: None, callee, ref arguments, .. }
                if self.is_idle(callee)
                    && arguments.iter().all(|&it| {
                        self.exprs.as_int(it).is_some() || self.exprs[it].kind == ExprKind::Null
                    }) =>
            {
                return;
            }
            Statement::Input(..)
            | Statement::Allocate { .. }
            | Statement::Call { .. }
            | Statement::Print(_) => {
                return self.production(statement, out);
            }
            Statement::Store { address, access, value } => {
                let target = self.lvalue(address, access, true);
                let is_bits = access.first_bit.is_some() && access.ty != Scalar::BOOL;
                let value = if is_bits {
                    self.unconverted(value, true)
                } else {
                    self.converted(value, target.ty)
                };
                return out.push(self.written(address, &target, value));
            }
            Statement::Copy { to, from, length } => return self.copy(to, from, length, out),
            Statement::Fill { to, byte, length } => {
                let call = self.invoke("memset", &[to, byte, length]);
                self.accessed(to, self.constant(length), true);
                return out.push(self.unless_empty(length, call));
            }
            Statement::Havoc { to, length, .. } => {
                return out.extend(self.havoc(to, length).map(Item::Do));
            }
            Statement::Enter { object, size } => {
                let local = self.symbol(Symbol::Place(Place::Object(object)));
                let is_variable = self.has_variable_size(object);
                out.push(Item::Begin { local, matters: !is_variable });
                return out.extend(is_variable.then(|| self.variable_array(object, local, size)));
            }
            Statement::Leave(object) => {
                return out.push(Item::End(self.symbol(Symbol::Place(Place::Object(object)))));
            }
            Statement::Seal(_) | Statement::Mark(_) => return,
            Statement::Free(pointer) => {
                self.perform(Operation::Free(pointer));
                self.invoke("free", &[pointer])
            }
            Statement::Assume(holds) => return self.assumption(holds, out),
            Statement::Check { check, holds, .. } => return self.check(check, holds, out),
            Statement::Unsupported { check, .. } => return self.unsupported(check, out),
        };
        out.push(Item::Do(text));
    }

    fn assign(&mut self, variable: VarId, value: Value) -> Item {
        let text = assignment(&self.variable(variable), &value);
        Item::Assign {
            target: self.symbol(Symbol::Place(Place::Variable(variable))),
            value: value.code.text,
            text,
        }
    }

    fn written(&mut self, address: ExprId, target: &Value, value: Value) -> Item {
        let text = assignment(target, &value);
        if let ExprKind::Object(object) = self.kind(address)
            && let symbol = self.symbol(Symbol::Place(Place::Object(object)))
            && mark(symbol) == target.code.text
        {
            return Item::Assign { target: symbol, value: value.code.text, text };
        }
        Item::Do(text)
    }

    /// Whether an input can be any value of its type in C.
    pub(crate) fn is_plain_input(&self, site: InputId) -> bool {
        let InputSite { ty, range, .. } = &self.program.inputs[site];
        range.is_none() && container(*ty) == *ty
    }

    /// The call that gives a statement's value.
    pub(crate) fn produced(&mut self, statement: &Statement) -> Value {
        match *statement {
            Statement::Assign(_, value) => self.value(value),
            Statement::Input(_, site) => self.any(self.program.inputs[site].ty),
            Statement::Call { result, callee, ref arguments, .. } => {
                self.call(result, callee, arguments)
            }
            Statement::Allocate { size, site, .. } => {
                let size = self.in_elements(size, site).unwrap_or_else(|| self.untyped(size));
                let name = match self.program.allocations[site].lifetime {
                    Lifetime::Heap { .. } => self.support("malloc"),
                    Lifetime::Call => "__builtin_alloca".into(),
                };
                Value::new(atom(format!("{name}({size})")), self.types.plain(Scalar::Pointer))
            }
            _ => self.print(std::slice::from_ref(statement)),
        }
    }

    pub(crate) fn any(&mut self, scalar: Scalar) -> Value {
        if self.is_too_wide(scalar) {
            self.holder(&[None]);
        }
        let ty = self.types.plain(scalar);
        let word = match scalar {
            Scalar::Pointer => "pointer".into(),
            Scalar::BOOL => "bool".into(),
            _ => self.types.name(ty).replace("unsigned ", "u").replace([' ', '_'], ""),
        };
        let signature = self.types.function(ty, Vec::new());
        Value::new(atom(self.external(&format!("__VERIFIER_nondet_{word}"), signature) + "()"), ty)
    }

    fn production(&mut self, statement: &Statement, out: &mut Vec<Item>) {
        if let Statement::Call { result: None, callee, ref arguments, .. } = *statement
            && let Some(call) = self.late_format(callee, arguments)
        {
            return out.push(Item::Do(call));
        }
        let value = self.produced(statement);
        let Some(target) = statement.target().filter(|_| !self.types.is_void(value.ty)) else {
            out.push(Item::Do(value.code.text));
            return statement
                .target()
                .into_iter()
                .for_each(|it| self.statement(&Statement::Unset(it), out));
        };
        let (ty, name) = (self.variable_type(target), self.variable(target).code.text);
        let value = self.assignable(value, ty);
        out.push(self.assign(target, value));
        match *statement {
            Statement::Input(_, site) if !self.is_plain_input(site) => {
                let InputSite { ty, range, .. } = &self.program.inputs[site];
                let (Some((least, greatest)), Some(ends)) =
                    (range.clone().or(ty.range()), container(*ty).range())
                else {
                    return;
                };
                let bounds = [(least, ends.0, ">="), (greatest, ends.1, "<=")]
                    .into_iter()
                    .filter(|it| it.0 != it.1);
                let tests: Vec<_> = bounds
                    .map(|it| {
                        format!("{name} {} {}", it.2, self.number(&it.0, *ty, false).code.text)
                    })
                    .collect();
                out.extend((!tests.is_empty()).then(|| self.assume(&tests.join(" && "))));
            }
            // SV-COMP's `malloc` never fails either.
            Statement::Allocate { site, .. }
                if self.options.property.is_none()
                    && self.program.allocations[site].lifetime != Lifetime::Call =>
            {
                out.push(self.assume(&format!("{name} != NULL")));
            }
            _ => {}
        }
    }

    fn copy(&mut self, to: ExprId, from: ExprId, length: ExprId, out: &mut Vec<Item>) {
        let size = self.constant(length);
        let is_model =
            self.frame.id.is_some_and(|id| self.program.functions[id].origin == Origin::Model);
        self.accessed(to, size, true);
        self.accessed(from, size, false);
        if let Some(sides) = size.filter(|_| !is_model).and_then(|size| self.wholes(to, from, size))
        {
            let [target, value] = sides.map(|code| Value::new(code, self.types.void()));
            return out.push(self.written(to, &target, value));
        }
        let call = self.invoke("memmove", &[to, from, length]);
        out.push(self.unless_empty(length, call));
    }

    /// The library wants valid pointers even for no bytes.
    fn unless_empty(&mut self, length: ExprId, call: String) -> Item {
        if self.constant(length).is_some_and(|length| length > 0) {
            return Item::Do(call);
        }
        let zero = self.exprs.int(self.exprs[length].ty, 0);
        let is_some =
            self.exprs.add(Scalar::BOOL, ExprKind::Compare(Comparison::NotEqual, length, zero));
        Item::when(self.test(is_some), vec![Item::Do(call)])
    }

    fn havoc(&mut self, to: ExprId, length: Option<ExprId>) -> Option<String> {
        let (base, offset) = self.base_and_offset(to);
        let mut size = None;
        if let ExprKind::Object(object) = self.kind(base) {
            let ty = self.object_type(object);
            size = self.types.size(ty).filter(|_| !self.has_variable_size(object));
            if self.is_read_only(object) {
                return None;
            }
        }
        let pointer = self.untyped(to);
        let length = match (length, size.zip(offset)) {
            (Some(length), _) => self.untyped(length),
            (None, Some((size, offset))) => size.checked_sub(offset.try_into().ok()?)?.to_string(),
            (None, None) => {
                self.note("a call may write up to the end of a block, which only CBMC can find");
                format!("{}({pointer})", self.support("bytes_after"))
            }
        };
        self.accessed(to, None, true);
        Some(format!("{}({pointer}, {length})", self.support("havoc")))
    }

    fn variable_array(&mut self, object: ObjectId, local: SymbolId, size: ExprId) -> Item {
        let pointer = self.object_type(object);
        let (element, _) = self.types.target(pointer).expect("it stands for an array");
        let unit = self.types.size(element).unwrap_or(1).max(1);
        let (bytes, length) =
            match self.array_length(size, unit).map(|length| self.value(length).code) {
                Some(length) => {
                    (format!("{} * {unit}ULL", length.at_least(Binding::Product)), length.text)
                }
                None => {
                    let bytes = self.value(size).code;
                    (bytes.text.clone(), format!("{} / {unit}", bytes.at_least(Binding::Product)))
                }
            };
        let declaration = self.types.declare(element, &format!("{}[{length}]", mark(local)), false);
        // Only an array that starts to live in one place can be declared there.
        self.frame
            .arrays
            .entry(object)
            .and_modify(|known| *known = None)
            .or_insert(Some(declaration));
        let value = format!("__builtin_alloca({bytes})");
        Item::Assign { target: local, text: format!("{} = {value}", mark(local)), value }
    }

    /// The `n` of a size that lowering wrote as `(n >= 0 ? n : 0) * unit`.
    fn array_length(&mut self, size: ExprId, unit: u64) -> Option<ExprId> {
        if let Some(bytes) = self.constant(size) {
            return Some(self.exprs.int(Scalar::unsigned(64), bytes / unit));
        }
        let count = match self.kind(size) {
            ExprKind::Binary(BinaryOp::Multiply, count, by) if self.constant(by) == Some(unit) => {
                count
            }
            _ => Some(size).filter(|_| unit == 1)?,
        };
        let count = match self.kind(count) {
            ExprKind::Select(_, count, none) if self.constant(none) == Some(0) => count,
            _ => count,
        };
        Some(if let ExprKind::Convert(length) = self.kind(count) { length } else { count })
    }

    /// Writes the stores after an aggregate's `Enter` as its initialiser, and says how many they are.
    fn initialization(
        &mut self,
        enter: &Statement,
        rest: &[Statement],
        out: &mut Vec<Item>,
    ) -> Option<usize> {
        let &Statement::Enter { object, .. } = enter else { return None };
        let ty = self.object_type(object);
        let size = self.types.size(ty).filter(|_| self.types.scalar_of(ty).is_none())?;
        let (mut image, mut count, mut covered) = (Image::default(), 0, 0);
        let offset_of = |address| {
            let (base, offset) = self.base_and_offset(address);
            u64::try_from(offset?).ok().filter(|_| self.kind(base) == ExprKind::Object(object))
        };
        for statement in rest {
            match *statement {
                Statement::Fill { to, byte, length }
                    if count == 0
                        && (offset_of(to), self.constant(byte), self.constant(length))
                            == (Some(0), Some(0), Some(size)) =>
                {
                    covered = size;
                }
                Statement::Store { address, access, value }
                    if self.is_plain_c(value) && !self.reads_object(value, object) =>
                {
                    let Some(offset) = offset_of(address) else { break };
                    let end = offset + u64::from(access.bytes(self.types.model));
                    let is_next = offset == covered && access.first_bit.is_none();
                    // A value that is overwritten may still have to be computed.
                    let is_again = image.has_value_at(offset);
                    if end > size
                        || is_again
                        || covered < size && !is_next
                        || !self.store_in(&mut image, offset, access, value)
                    {
                        break;
                    }
                    covered = covered.max(end);
                }
                _ => break,
            }
            count += 1;
        }
        let value = (covered == size && count > 0).then(|| self.initializer(ty, image))??;
        let target = self.symbol(Symbol::Place(Place::Object(object)));
        let (name, braces) =
            (mark(target), if value.starts_with('{') { ["", ""] } else { ["{", "}"] });
        let whole = format!("({}){}{value}{}", self.types.name(ty), braces[0], braces[1]);
        let text = match self.types.element(ty) {
            Some(_) => format!("__builtin_memcpy({name}, {whole}, sizeof {name})"),
            None => format!("{name} = {whole}"),
        };
        out.push(Item::Assign { target, value, text });
        Some(count)
    }

    pub(crate) fn ending(&mut self, exit: &Exit, out: &mut Vec<Item>) -> Ending {
        let id = self.frame.id.expect("a function is being written");
        let result = self.result_type(id);
        let item = match *exit {
            Exit::Goto(next) => return Ending::Goto(next),
            Exit::Branch { condition, then, otherwise } => {
                return Ending::Branch(self.test(condition), then, otherwise);
            }
            Exit::Switch { value, ref cases, default } => {
                let (ty, mut subject) = (self.exprs[value].ty, self.value(value));
                // Each label is converted to the type of the subject.
                let fits = |it: &Int| invar_ir::arithmetic::fits(self.scalar(&subject), it);
                if !cases.iter().all(|case| fits(&case.least) && fits(&case.greatest)) {
                    subject = self.in_type(subject, container(ty));
                }
                let mut spell = |it: &Int| {
                    self.number_like(it, subject.ty)
                        .unwrap_or_else(|| self.number(it, ty, false).code)
                        .text
                };
                let label = |Case { least, greatest, target }: &Case| match least == greatest {
                    true => (format!("case {}", spell(least)), *target),
                    false => (format!("case {} ... {}", spell(least), spell(greatest)), *target),
                };
                let labels = cases.iter().map(label).chain([("default".into(), default)]).collect();
                return Ending::Switch(subject.code.text, labels);
            }
            // Verifiers look for leaks when `main` returns, and not at `exit`.
            Exit::Halt(Some(status)) if self.starts.contains(&id) => {
                Item::Stop(format!("return {}", self.value(status).code.text))
            }
            Exit::Return(_) if self.starts.contains(&id) => Item::Stop("return 0".into()),
            Exit::Return(Some(value)) if !self.types.is_void(result) => {
                Item::Stop(format!("return {}", self.converted(value, result).code.text))
            }
            Exit::Return(_) if self.types.is_void(result) => Item::Stop("return".into()),
            Exit::Return(_) if self.valued.contains(&id) || self.addressed.contains(&id) => {
                Item::Goto(END)
            }
            Exit::Return(_) => Item::Stop("return 0".into()),
            Exit::Halt(None) => Item::Stop(self.invoke("abort", &[])),
            Exit::Halt(Some(status)) => {
                let status = self
                    .unconverted(status, container(self.exprs[status].ty) == crate::numbers::INT);
                Item::Stop(format!("{}({})", self.support("exit"), status.code.text))
            }
        };
        out.push(item);
        Ending::Stop
    }
}
