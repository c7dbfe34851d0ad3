//! The whole file: all that `main` needs, each thing before its first use.

use invar_base::{Fuel, HashMap, IndexVec};
use invar_ir::spelling::comment;
use invar_ir::*;

use crate::functions::Body;
use crate::initializers::Image;
use crate::layout::{Layout, count_mentions};
use crate::names::{Names, Symbol, SymbolId, mark, mentions, resolve};
use crate::numbers::INT;
use crate::writer::{Frame, Writer};

/// gcc calls these itself, and the library's own code relies on the others.
const ALWAYS_TAKEN: [&str; 8] =
    ["memcpy", "memmove", "memset", "memcmp", "stdin", "stdout", "stderr", "environ"];

enum Definition {
    Function(Body),
    /// A global's declaration, and its initialiser.
    Global(String, Option<String>),
    Text(String),
}

pub(crate) struct Unit<'p> {
    pub writer: Writer<'p>,
    definitions: IndexVec<SymbolId, Option<Definition>>,
    uses: Vec<Vec<usize>>,
    /// What `main` does, unless it is the user's own.
    start: Option<String>,
    /// The stores that give a global what no initialiser can.
    stores: Vec<String>,
}

/// The function that can be C's `main`: the user's, or else the start of the one entry.
fn plain_main(program: &Program) -> Option<FunctionId> {
    let [Entry { start, subject }] = program.entries.raw[..] else { return None };
    let (nodes, main) = (&program.functions[start].nodes, &program.functions[subject]);
    let mut statements = nodes.iter().flat_map(|node| &node.statements);
    let is_only_call = matches!(
        (statements.next(), statements.next()),
        (Some(&Statement::Call { callee: Callee::Direct(callee), .. }), None) if callee == subject
    );
    let is_straight = nodes.iter().all(|node| matches!(node.exit, Exit::Goto(_) | Exit::Halt(_)));
    let is_standard = main.name == "main" && main.parameters.is_empty() && main.result == Some(INT);
    Some(if is_only_call && is_straight && is_standard { subject } else { start })
}

impl<'p> Unit<'p> {
    pub(crate) async fn new(writer: Writer<'p>, fuel: &Fuel) -> (Self, Vec<usize>) {
        let program = writer.program;
        let mut unit = Self {
            writer,
            definitions: IndexVec::new(),
            uses: Vec::new(),
            start: None,
            stores: Vec::new(),
        };
        let root = match plain_main(program) {
            Some(main) => unit.writer.mark(Symbol::Function(main)),
            None => {
                let start = unit.choose_entry();
                unit.start.insert(start).clone()
            }
        };
        let mut roots: Vec<_> = mentions(&root).collect();
        let mut pending = roots.clone();
        while let Some(symbol) = pending.pop() {
            unit.definitions.resize_with(unit.writer.symbols.len(), || None);
            if unit.definitions[symbol].is_some() {
                continue;
            }
            let (stored, definition) = (unit.stores.len(), unit.define(symbol, fuel).await);
            let uses: Vec<_> = match &definition {
                Definition::Function(body) => body.uses.iter().copied().collect(),
                Definition::Global(_, value) => value.iter().flat_map(|it| mentions(it)).collect(),
                Definition::Text(text) => mentions(text).filter(|&it| it != symbol).collect(),
            };
            let late: Vec<_> =
                unit.stores[stored..].iter().flat_map(|text| mentions(text)).collect();
            pending.extend(uses.iter().chain(&late));
            roots.extend(late);
            unit.uses.resize(unit.writer.symbols.len(), Vec::new());
            unit.uses[symbol.index()] = uses.into_iter().map(SymbolId::index).collect();
            unit.definitions[symbol] = Some(definition);
            fuel.burn(200).await;
        }
        (unit, roots.into_iter().map(SymbolId::index).collect())
    }

    fn choose_entry(&mut self) -> String {
        let entries = self.writer.program.entries.iter();
        let calls: Vec<_> =
            entries.map(|entry| self.writer.mark(Symbol::Function(entry.start))).collect();

        let mut text = format!("  switch ({}) {{\n", self.writer.any(INT).code.text);
        for (number, call) in calls.iter().enumerate() {
            text += &format!("  case {number}:\n    return {call}();\n");
        }
        text + "  }\n"
    }

    async fn define(&mut self, symbol: SymbolId, fuel: &Fuel) -> Definition {
        let writer = &mut self.writer;
        match writer.symbols[symbol.index()].clone() {
            Symbol::Function(id) => Definition::Function(writer.body(id, fuel).await),
            Symbol::External(name) => Definition::Text(writer.support_text(&name)),
            Symbol::Helper(name) => Definition::Text(writer.support_text(name)),
            Symbol::Enumerator(ty, position) => {
                let value = writer.types.table.types[ty].enumerators[position].1.clone();
                Definition::Text(format!(
                    "{} = {}",
                    mark(symbol),
                    writer.number(&value, INT, false).code.text
                ))
            }
            Symbol::Place(place) => {
                writer.frame = Frame {
                    span: writer.program.declaration(place).map(|it| it.span),
                    ..Frame::default()
                };
                let (mut declaration, stored) =
                    (writer.declaration(place, &mark(symbol)), self.stores.len());
                let value =
                    self.initial_value(place).filter(|it| !matches!(&**it, "0" | "{0}" | "NULL"));
                if self.stores.len() > stored {
                    declaration = declaration.replacen("const ", "", 1);
                }
                self.writer.refuse_obstacle();
                Definition::Global(declaration, value)
            }
        }
    }

    fn initial_value(&mut self, place: Place) -> Option<String> {
        let (program, writer) = (self.writer.program, &mut self.writer);
        let object = match place {
            Place::Object(object) => object,
            Place::Variable(variable) => {
                let VariableStorage::Global { initial } = program.variables[variable].storage
                else {
                    return None;
                };
                let ty = writer.variable_type(variable);
                return Some(writer.converted(initial, ty).code.text);
            }
        };
        let ObjectStorage::Static { initial, .. } = &program.objects[object].storage else {
            return None;
        };
        let (mut image, mut fits, ty) = (Image::default(), true, writer.object_type(object));
        for write in initial {
            match *write {
                Initial::Bytes { offset, ref bytes } => {
                    (offset..).zip(bytes).for_each(|(at, &byte)| image.set_byte(at, byte))
                }
                Initial::Value { offset, access, value } => {
                    fits &= writer.store_in(&mut image, offset, access, value)
                }
            }
        }
        if let Some(text) = writer.initializer(ty, image).filter(|_| fits) {
            return Some(text);
        }
        let (base, byte) =
            (writer.exprs.add(Scalar::Pointer, ExprKind::Object(object)), Scalar::unsigned(8));
        for write in initial {
            let stores = match *write {
                Initial::Value { offset, access, value } => vec![(offset, access, value)],
                Initial::Bytes { offset, ref bytes } => (offset..)
                    .zip(bytes)
                    .map(|(at, &it)| (at, Access::whole(byte), writer.exprs.int(byte, it)))
                    .collect(),
            };
            for (offset, access, value) in stores {
                let index = writer.exprs.int(Scalar::signed(64), offset);
                let address =
                    writer.exprs.add(Scalar::Pointer, ExprKind::Element { base, index, stride: 1 });
                let target = writer.lvalue(address, access, true);
                self.stores.push(format!(
                    "  {} = {};\n",
                    target.code.text,
                    writer.converted(value, target.ty).code.text
                ));
            }
        }
        None
    }

    /// The names of the file's scope: first those that cannot change, then the user's.
    fn names(&mut self, order: &[usize]) -> (Vec<String>, Names) {
        let Writer { program, symbols, types, .. } = &self.writer;
        let (mut names, mut taken) = (vec![String::new(); symbols.len()], Names::default());
        let main = plain_main(program).filter(|_| self.start.is_none());
        ALWAYS_TAKEN.iter().chain(&["main"]).for_each(|name| taken.reserve(name));
        for turn in 0..3 {
            for &symbol in order {
                names[symbol] = match (turn, &symbols[symbol]) {
                    (0, Symbol::External(name)) => {
                        taken.reserve(name);
                        name.clone()
                    }
                    (0, &Symbol::Function(id)) if Some(id) == main => "main".into(),
                    (1, &Symbol::Function(id))
                        if Some(id) != main && program.functions[id].origin != Origin::Model =>
                    {
                        let name = &program.functions[id].name;
                        taken.fresh(if name == "main" { "program_main" } else { name })
                    }
                    (1, &Symbol::Place(place)) => {
                        taken.fresh(program.declaration(place).map_or("data", |it| &it.name))
                    }
                    (1, &Symbol::Enumerator(ty, position)) => {
                        taken.fresh(&types.table.types[ty].enumerators[position].0)
                    }
                    (2, Symbol::Helper(name)) => taken.fresh(name),
                    _ => continue,
                };
            }
        }
        (names, taken)
    }

    pub(crate) fn text(&mut self, roots: Vec<usize>) -> String {
        if self.start.is_none() && !self.stores.is_empty() {
            self.start = Some(format!("  return {}();\n", mark(SymbolId::new(roots[0]))));
        }
        let uses = std::mem::take(&mut self.uses);
        let mut search = Components::new(&uses);
        let components = search.search(roots);
        let (mut names, mut taken) = self.names(&components.concat());
        let [mut prototypes, mut helpers, mut ahead, mut functions] = <[String; 4]>::default();
        let (mut globals, mut constants, mut models) = (Vec::new(), Vec::new(), HashMap::default());
        let mut is_in_initializer = vec![false; names.len()];
        for (symbol, definition) in self.definitions.iter_enumerated() {
            if let Some(Definition::Global(..)) = definition {
                uses[symbol.index()].iter().for_each(|&used| is_in_initializer[used] = true);
            }
        }
        for component in &components {
            let is_cyclic = search.is_cyclic(component);
            for &symbol in component.iter().filter(|_| is_cyclic) {
                if let Some(name) = self.model_name(symbol) {
                    names[symbol] = taken.fresh(&name);
                }
            }
            for &symbol in component.iter().rev() {
                match (self.definitions[symbol].take(), &self.writer.symbols[symbol]) {
                    (Some(Definition::Function(mut body)), _) => {
                        if names[symbol].is_empty() {
                            // Each call has its own copy of a model, and most are alike.
                            let name = self.model_name(symbol).unwrap_or_default();
                            let key = name.clone() + &lay_out(&mut body, &mut names).1;
                            let is_new = !models.contains_key(&key);
                            names[symbol].clone_from(
                                models.entry(key).or_insert_with(|| taken.fresh(&name)),
                            );
                            if !is_new && !is_in_initializer[symbol] {
                                continue;
                            }
                            if !is_new {
                                names[symbol] = taken.fresh(&name);
                            }
                        }
                        let linkage = if names[symbol] == "main" { "" } else { "static " };
                        let (header, text) = lay_out(&mut body, &mut names);
                        if component.len() > 1 || is_in_initializer[symbol] {
                            ahead += &format!("{linkage}{header};\n");
                        }
                        functions += &format!("\n{linkage}{text}");
                    }
                    (Some(Definition::Global(declaration, value)), &Symbol::Place(place)) => {
                        let position = self.writer.program.declaration(place).map(|it| it.span);
                        globals.push((position, symbol, declaration, value));
                    }
                    (Some(Definition::Text(text)), &Symbol::Enumerator(ty, position)) => {
                        constants.push((ty, position, text))
                    }
                    (Some(Definition::Text(text)), Symbol::External(_)) => {
                        prototypes += &(text + "\n")
                    }
                    (Some(Definition::Text(text)), _) => helpers += &format!("\n{text}\n"),
                    _ => {}
                }
            }
        }
        if let Some(start) = &self.start {
            functions += &format!("\nint main(void) {{\n{}{start}}}\n", self.stores.concat());
        }
        constants.sort_unstable();
        let enumeration = |group: &[(TypeId, usize, String)]| {
            let list: Vec<_> = group.iter().map(|it| it.2.as_str()).collect();
            format!("enum {{ {} }};\n", list.join(", "))
        };
        let enumerations: String = constants.chunk_by(|a, b| a.0 == b.0).map(enumeration).collect();
        globals.sort_unstable();
        let (mut data, mut is_declared) = (String::new(), vec![false; names.len()]);
        let declarations: HashMap<_, _> = globals.iter().map(|it| (it.1, &it.2)).collect();
        for (_, symbol, declaration, value) in &globals {
            is_declared[*symbol] = true;
            for &used in &uses[*symbol] {
                if let (Some(early), false) = (declarations.get(&used), is_declared[used]) {
                    is_declared[used] = true;
                    data += &format!("extern {early};\n");
                }
            }
            data += &format!(
                "{declaration}{};\n",
                value.as_ref().map_or(String::new(), |it| format!(" = {it}"))
            );
        }
        let records = self.writer.types.definitions();
        let mut text = self.preamble();
        for section in [enumerations, records, prototypes, helpers, ahead, data, functions] {
            if !section.is_empty() {
                text.extend(["\n", resolve(&section, &names).trim_start_matches('\n')]);
            }
        }
        text
    }

    fn model_name(&self, symbol: usize) -> Option<String> {
        let Symbol::Function(id) = self.writer.symbols[symbol] else { return None };
        let Function { name, origin, .. } = &self.writer.program.functions[id];
        (*origin == Origin::Model).then(|| format!("model_{}", name.trim_start_matches("__invar_")))
    }

    fn preamble(&self) -> String {
        let mut text =
            format!("{} for the {} data model.", crate::FIRST_WORDS, self.writer.types.model);
        for note in &self.writer.notes {
            text += &format!("\n   Note: {}.", comment(note));
        }
        text + " */\n\n#include <assert.h>\n#include <stddef.h>\n"
    }
}

/// A function's header, and its whole definition.
fn lay_out(body: &mut Body, names: &mut [String]) -> (String, String) {
    let mut visible = Names::default();
    body.uses.iter().for_each(|used| visible.reserve(&names[used.index()]));
    visible.reserve("memcpy");
    let (labels, text, mut counts) = Default::default();
    count_mentions(&mut body.items, &mut counts);
    let mut layout =
        Layout { names, locals: &body.locals, counts, visible, temporaries: 0, labels, text };
    body.parameters.iter().for_each(|&parameter| layout.name(parameter));
    let header = resolve(&body.header, layout.names);
    layout.block(&mut body.items, 1);
    let text = format!("{header} {{\n{}}}\n", layout.text);
    (header, text)
}
