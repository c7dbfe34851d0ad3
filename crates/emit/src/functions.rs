//! One function, from its graph to statements with their declarations in place.

use invar_base::{Fuel, HashMap, HashSet, IndexSet, IndexVec};
use invar_ir::*;

use crate::layout::Local;
use crate::names::{Symbol, SymbolId, mark};
use crate::scopes::{self, Locals};
use crate::statements::END;
use crate::structure::{Piece, structure};
use crate::tree::Item;
use crate::writer::{Frame, Writer};

/// The fuel for a quick look at one statement.
const COST: u64 = 30;

/// A function that only lacks its names.
pub(crate) struct Body {
    pub header: String,
    pub parameters: Vec<SymbolId>,
    pub locals: HashMap<SymbolId, Local>,
    pub items: Vec<Item>,
    /// What it uses of the file's scope.
    pub uses: IndexSet<SymbolId>,
}

/// Drops the ways of leaving a function that its closing brace makes needless.
fn drop_last_return(items: &mut Vec<Item>) {
    let last = items.iter().rposition(|item| !matches!(item, Item::End(_)));
    match last.map(|at| (at, &mut items[at])) {
        Some((at, Item::Goto(END))) => drop(items.remove(at)),
        Some((at, Item::Stop(text))) if text == "return" => drop(items.remove(at)),
        Some((_, item @ Item::If { .. })) => item.blocks().for_each(drop_last_return),
        _ => {}
    }
}

/// The nodes that start while an object lives.
fn lifetime(
    function: &Function,
    starts: &[NodeId],
    ends: &HashSet<(ObjectId, NodeId)>,
    object: ObjectId,
) -> Vec<NodeId> {
    let last_word = |node: NodeId| {
        let mut statements = function.nodes[node].statements.iter().rev();
        statements.find_map(|statement| match *statement {
            Statement::Enter { object: it, .. } if it == object => Some(true),
            Statement::Leave(it) if it == object => Some(false),
            _ => None,
        })
    };
    let (mut alive, mut pending) = (IndexSet::default(), starts.to_vec());
    while let Some(node) = pending.pop() {
        if !ends.contains(&(object, node)) || last_word(node) == Some(true) {
            pending
                .extend(function.nodes[node].exit.successors().filter(|&next| alive.insert(next)));
        }
    }
    alive.into_iter().collect()
}

impl Writer<'_> {
    pub(crate) async fn body(&mut self, id: FunctionId, fuel: &Fuel) -> Body {
        let mut function = self.program.functions[id].clone();
        self.frame = Frame { id: Some(id), span: Some(function.span), ..Frame::default() };
        let result = self.result_type(id);
        let size = function.nodes.iter().map(|node| 1 + node.statements.len() as u64).sum::<u64>();
        self.survey(&mut function);
        fuel.burn(COST * size).await;
        self.tidy(&mut function);
        fuel.burn(4 * COST * size).await;
        self.frame.arrays.clear();

        let order = Order::new(&function);
        let mut pieces: IndexVec<NodeId, Piece> =
            function.nodes.iter().map(|_| Piece::default()).collect();
        for position in &order.positions {
            let (node, piece) = (&function.nodes[position.node], &mut pieces[position.node]);
            self.frame.span = Some(node.span);
            self.statements(&node.statements, &mut piece.items);
            piece.ending = self.ending(&node.exit, &mut piece.items);
            self.refuse_obstacle();
            fuel.burn(4 * COST * (1 + node.statements.len() as u64)).await;
        }
        let mut items = structure(&function, &order, pieces);
        drop_last_return(&mut items);
        items.push(Item::Label(END));

        let (known, mut places) = self.locals(&function, &order);
        let outcome = scopes::declare(&mut items, &known, &mut || self.support("FORGET"));
        let mut uses: IndexSet<_> =
            outcome.mentioned.iter().copied().filter(|it| !places.contains_key(it)).collect();
        uses.extend(self.symbols.get_index_of(&Symbol::Helper("FORGET")).map(SymbolId::new));
        for local in outcome.prolonged.iter().filter(|_| known.lifetimes_matter) {
            if let Some(Declaration { name, span, .. }) = self.program.declaration(places[local]) {
                self.frame.span = Some(*span);
                self.note(&format!(
                    "`{name}` lives longer here, so a use of it after its block may be missed"
                ));
            }
        }
        let parameters: Vec<_> = function
            .parameters
            .iter()
            .map(|&it| self.symbol(Symbol::Place(Place::Variable(it))))
            .collect();
        let mut locals = HashMap::default();
        for &symbol in parameters.iter().chain(&outcome.mentioned) {
            locals.extend(places.remove(&symbol).map(|place| (symbol, self.local(symbol, place))));
        }
        let list: Vec<_> = parameters.iter().map(|it| locals[it].declaration.as_str()).collect();
        let list = if list.is_empty() { "void".into() } else { list.join(", ") };
        let declarator = format!("{}({list})", self.mark(Symbol::Function(id)));
        Body {
            header: self.types.declare(result, &declarator, false),
            parameters,
            locals,
            items,
            uses,
        }
    }

    /// Learns what the text of any one statement may depend on.
    fn survey(&mut self, function: &mut Function) {
        let order = Order::new(function);
        let live = live_on_entry(self.program, function);
        for position in &order.positions {
            self.skip_foreign_callee(function, position.node);
            let node = &function.nodes[position.node];
            for (index, statement) in node.statements.iter().enumerate() {
                let value =
                    if let Statement::Assign(_, value) = *statement { Some(value) } else { None };
                if let Some(target) = statement.target().filter(|&it| {
                    matches!(self.program.variables[it].storage, VariableStorage::Local(_))
                }) {
                    self.frame
                        .definitions
                        .entry(target)
                        .and_modify(|known| *known = None)
                        .or_insert(value);
                    self.infer_type(target, statement);
                }
                match *statement {
                    Statement::Unset(variable)
                        if live_before(&self.exprs, &live, node, index + 1).contains(&variable) =>
                    {
                        self.frame.read_unwritten.insert(variable);
                    }
                    Statement::Free(pointer) => drop(self.frame.freed.insert(pointer)),
                    Statement::Check { check, holds, .. }
                        if self.program.checks[check].kind == CheckKind::Bounds =>
                    {
                        self.frame.bounded.extend(self.bounded(holds).map(|it| it.0));
                    }
                    _ => {}
                }
            }
        }
        for parameter in &function.parameters {
            self.frame.definitions.remove(parameter);
        }
        self.obstacle = None;
    }

    /// Lowering tests that a called pointer is not to data. In C, the call itself is what fails.
    fn skip_foreign_callee(&self, function: &mut Function, id: NodeId) {
        if let Exit::Branch { condition, then, otherwise } = function.nodes[id].exit
            && let ExprKind::Compare(Comparison::NotEqual, size, _) = self.exprs[condition].kind
            && let ExprKind::BlockSize(_) = self.exprs[size].kind
            && let [Statement::Unsupported { .. }, ..] = function.nodes[then].statements[..]
        {
            function.nodes[id].exit = Exit::Goto(otherwise);
        }
    }

    /// A temporary pointer takes the type of the first value that says what it points to.
    fn infer_type(&mut self, variable: VarId, statement: &Statement) {
        let Variable { ty, declaration, .. } = &self.program.variables[variable];
        if *ty != Scalar::Pointer
            || declaration.is_some()
            || self.variable_types.contains_key(&variable)
        {
            return;
        }
        let ty = match *statement {
            Statement::Assign(..) | Statement::Call { .. } => self.produced(statement).ty,
            Statement::Allocate { site, .. } => {
                let Some(element) = self.program.allocations[site].element else { return };
                let element = self.types.import(element);
                self.types.pointer(element, false)
            }
            _ => return,
        };
        if self.types.target(ty).is_some_and(|target| !self.types.is_void(target.0)) {
            self.variable_types.insert(variable, ty);
        }
    }

    fn locals(&mut self, function: &Function, order: &Order) -> (Locals, HashMap<SymbolId, Place>) {
        let variables =
            function.locals.iter().chain(&function.parameters).map(|&it| Place::Variable(it));
        let all = variables.chain(function.objects.iter().map(|&it| Place::Object(it)));
        let (mut locals, mut places) = (Locals::default(), HashMap::default());
        for place in all {
            let symbol = self.symbol(Symbol::Place(place));
            places.insert(symbol, place);
            locals.all.insert(symbol);
        }
        for &parameter in &function.parameters {
            locals.all.remove(&self.symbol(Symbol::Place(Place::Variable(parameter))));
        }
        let (mut starts, mut ends, mut ending) =
            (HashMap::<ObjectId, Vec<NodeId>>::default(), HashSet::default(), HashSet::default());
        for node in order.positions.iter().map(|position| position.node) {
            for statement in &function.nodes[node].statements {
                match *statement {
                    Statement::Enter { object, .. } => starts.entry(object).or_default().push(node),
                    Statement::Leave(object) => {
                        ends.insert((object, node));
                        ending.insert(object);
                    }
                    _ => {}
                }
            }
        }
        for object in std::mem::take(&mut self.frame.exposed) {
            let starts = starts.get(&object).filter(|_| ending.contains(&object));
            let nodes = starts.map(|starts| lifetime(function, starts, &ends, object));
            locals.exposed.insert(self.symbol(Symbol::Place(Place::Object(object))), nodes);
        }
        locals.lifetimes_matter = self.options.checks(CheckKind::Dangling);
        (locals, places)
    }

    fn local(&mut self, symbol: SymbolId, place: Place) -> Local {
        let name = self.program.declaration(place).map(|declaration| declaration.name.clone());
        let array = match place {
            Place::Object(object) => self.frame.arrays.remove(&object).flatten(),
            Place::Variable(_) => None,
        };
        Local { name, declaration: self.declaration(place, &mark(symbol)), array }
    }

    pub(crate) fn declaration(&mut self, place: Place, name: &str) -> String {
        let object = match place {
            Place::Object(object) => object,
            Place::Variable(variable) => {
                let ty = self.variable_type(variable);
                return self.types.declare(ty, name, false);
            }
        };
        let (ty, wanted) = (self.object_type(object), self.program.objects[object].alignment);
        let declaration = self.types.declare(ty, name, self.is_read_only(object));
        // gcc gives more than a type needs to a `double`, and to an array of 16 bytes.
        let own = self.types.alignment(ty);
        let is_special =
            wanted > 16 || wanted > own && own == 1 && self.types.element(ty).is_none();
        if is_special { format!("_Alignas({wanted}) {declaration}") } else { declaration }
    }
}
