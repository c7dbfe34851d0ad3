//! Draws one state, in the user's names.

use invar_base::IndexMap;
use invar_ir::{FunctionId, Place, Program, Scalar, Shape, TypeId, VariableStorage};
use invar_lattices::{Interval, Merge};
use invar_report::{HeapDrawing, HeapEdge, HeapNode, HeapNodeKind, HeapTarget};

use super::facts::{Relations, amount, bounds};
use super::groups::{End, Group, Groups, Key, Member, Phase};
use crate::calls::KEPT;
use crate::heap::{Field, Layer, NOW, Root, State, Storage, Value};
use crate::numbers::{Number, Range};

/// Groups other than the first of a node have ids from here on.
const FURTHER_GROUPS: u32 = 1 << 16;
const MOST_DATA: usize = 6;
/// The name of the one member of a block that is a scalar.
pub const WHOLE: &str = "it";
/// It follows the name of a link that runs against a summary's main one.
pub const POINTS_BACK: &str = " points back";
/// In a procedure's summary, it follows the name of a member that the call has written.
pub const CHANGED: &str = " has changed";
pub const PERHAPS_CHANGED: &str = " may have changed";

/// How states are to be drawn.
#[derive(Clone, Copy)]
pub struct Painter<'a> {
    pub program: &'a Program,
    /// The variables of other calls are named with their functions.
    pub function: FunctionId,
    /// The layer that is drawn.
    pub layer: Layer,
    /// It is for a procedure's summary, and marks what was touched. Otherwise ghosts are old edges.
    pub shows_changes: bool,
}

/// The drawing of one state, as it is being made.
struct Canvas<'a> {
    painter: Painter<'a>,
    groups: Groups<'a>,
    ids: IndexMap<Key, u32>,
}

impl Painter<'_> {
    /// `ids` has one for each node of the state.
    pub fn draw(&self, state: &State, ids: &[u32]) -> HeapDrawing {
        let groups = Groups::new(&state.graph, self.shows_changes);
        let mut numbered = IndexMap::<Key, u32>::default();
        for &key in groups.all.keys() {
            let earlier = numbered.keys().filter(|other| other.node == key.node).count();
            numbered.insert(key, ids[key.node] + FURTHER_GROUPS * earlier as u32);
        }
        // The entry has none of the cells that a call makes. A stub has no bytes, and is the caller's.
        numbered.retain(|key, _| {
            groups.all[key].members.iter().any(|Member { block, .. }| {
                let is_stub = block.storage == Storage::Call && block.size == Number::ZERO;
                let is_the_librarys = matches!(block.storage, Storage::Object(it) if self.is_built_in(Place::Object(it)));
                !is_stub && !is_the_librarys && (self.layer == NOW || block.is_live_in(self.layer))
            })
        });
        let canvas = Canvas { painter: *self, groups, ids: numbered };
        let mut drawing = HeapDrawing::default();
        let mut relations = Relations::new(&state.graph.facts);
        for (root, value) in &state.roots {
            let Some((name, c_type)) = self.root(*root) else { continue };
            let is_old = name.starts_with("\\old(") || name.starts_with("\\at(");
            match value {
                Value::Int(number) => {
                    drawing.facts.extend(match relations.express(&name, number) {
                        Some(sum) => Some(format!("{name} == {sum}")),
                        None => {
                            bounds(&name, state.graph.facts.range(number), self.values_of(c_type))
                        }
                    })
                }
                Value::Pointer(pointer) => {
                    let ends = canvas.groups.ends(pointer.base);
                    drawing.variables.extend(canvas.edges(&name, &ends, true, is_old));
                }
                Value::Any if self.is_pointer(c_type) => {
                    drawing.variables.extend(canvas.edges(&name, &[End::Unknown], true, is_old));
                }
                Value::Any | Value::Same | Value::Unwritten => {}
            }
        }
        let mut named = Vec::new();
        for (key, &id) in &canvas.ids {
            let mut node = canvas.node(id, key, &canvas.groups.all[key]);
            let is_whole = canvas.groups.all.keys().filter(|it| it.node == key.node).count() == 1;
            if let Some(summary) = state.graph.nodes[key.node].as_summary()
                && is_whole
                && node.length.is_some()
            {
                let (size, facts) = (summary.language.size(), &state.graph.facts);
                let name = format!("length{}", named.len() + 1);
                let sum = summary.cells.as_ref().map(|cells| relations.express(&name, cells));
                let size = summary
                    .cells
                    .as_ref()
                    .and_then(|it| facts.interval(it).meet(size))
                    .unwrap_or(size);
                named.extend((sum == Some(None)).then_some((drawing.nodes.len(), name)));
                node.length = Some(sum.flatten().unwrap_or_else(|| amount(size)));
            }
            drawing.nodes.push(node);
        }
        // A length has a name only if another is given by it.
        for (position, name) in named {
            if drawing.nodes.iter().flat_map(|it| &it.length).any(|it| it.contains(&name)) {
                drawing.nodes[position].length = Some(name);
            }
        }
        drawing.nodes.sort_by_key(|node| node.id);
        let callers: Vec<_> =
            drawing.variables.extract_if(.., |it| it.is_old || it.name.contains("::")).collect();
        drawing.variables.extend(callers);
        drawing.text = super::text::describe(&drawing);
        drawing
    }

    /// Nothing for a temporary, or for a root that only the analysis has.
    fn root(&self, root: Root) -> Option<(String, Option<TypeId>)> {
        let program = self.program;
        let id = match root {
            Root::Variable(id) => id,
            Root::Result => return Some(("\\result".into(), None)),
            _ => return None,
        };
        let declared = program.declaration(Place::Variable(id))?;
        let name = match program.variables[id].storage {
            _ if self.is_built_in(Place::Variable(id)) => return None,
            VariableStorage::Local(owner) if owner != self.function => {
                let owner = &program.functions[owner];
                (owner.origin == invar_ir::Origin::User)
                    .then(|| format!("{}::{}", owner.name, declared.name))?
            }
            _ => declared.name.clone(),
        };
        Some((name, Some(declared.c_type)))
    }

    fn is_built_in(&self, place: Place) -> bool {
        self.program
            .declaration(place)
            .is_some_and(|it| self.program.sources.files[it.span.file].is_built_in)
    }

    fn is_pointer(&self, c_type: Option<TypeId>) -> bool {
        c_type.is_some_and(|it| matches!(self.program.symbols.types[it].shape, Shape::Pointer(_)))
    }

    fn values_of(&self, c_type: Option<TypeId>) -> Interval {
        let ends = c_type.and_then(|it| match self.program.symbols.types[it].shape {
            Shape::Number(ty) => ty.range(),
            Shape::Character => Scalar::signed(8).range(),
            _ => None,
        });
        let ends =
            ends.and_then(|(low, high)| i128::try_from(low).ok().zip(i128::try_from(high).ok()));
        ends.map_or(Interval::ALL, |(low, high)| Interval::new(low, high))
    }

    /// The scalars that a type has from one offset to another, each with its name, offset and type.
    fn members(&self, c_type: Option<TypeId>, field: &Field) -> Vec<(String, u64, Option<TypeId>)> {
        let model = self.program.data_model;
        let at = |offset: u64, size: u64| {
            let (path, own) = self.program.symbols.path(c_type?, offset, |part, bit_field| {
                let is_scalar =
                    matches!(part.shape, Shape::Number(_) | Shape::Character | Shape::Pointer(_));
                is_scalar && bit_field.is_none() && part.size == Some(size)
            })?;
            Some((path.trim_start_matches('.').to_owned(), offset, Some(own)))
        };
        let width = u64::from(model.pointer_bytes());
        if field.size <= 8 {
            let found = at(field.offset, field.size);
            return vec![
                found.unwrap_or_else(|| (format!("byte {}", field.offset), field.offset, None)),
            ];
        }
        // Of a longer run of bytes, as from `calloc`, only the pointers are shown.
        let offsets = (field.offset.next_multiple_of(width)..field.end().min(field.offset + 256))
            .step_by(width as usize);
        offsets.filter_map(|offset| at(offset, width)).filter(|it| self.is_pointer(it.2)).collect()
    }
}

/// What the members of a group hold at one offset of one layer.
#[derive(Default)]
struct Slot {
    name: String,
    c_type: Option<TypeId>,
    ends: Vec<End>,
    range: Option<Range>,
    /// How many members have a pointer there, and how many a number.
    pointers: usize,
    numbers: usize,
    /// In a ghost layer, how many have something else there now.
    changed: usize,
}

impl Slot {
    /// Whether it leads to children or to parents, if it leads to just one of those.
    fn goes_down(&self) -> Option<bool> {
        let down = self.ends.iter().any(|end| matches!(end, End::Child(_)));
        (down != self.ends.iter().any(|end| matches!(end, End::Parent(_)))).then_some(down)
    }
}

impl Canvas<'_> {
    fn node(&self, id: u32, key: &Key, group: &Group) -> HeapNode {
        let Painter { program, layer, .. } = self.painter;
        let object = match group.members[0].block.storage {
            Storage::Object(object) => Some(&program.objects[object]),
            _ => None,
        };
        let live = group.members.iter().filter(|it| it.block.is_live_in(layer)).count();
        let kind = match object {
            _ if live == 0 => HeapNodeKind::Freed,
            _ if group.may_be_many => HeapNodeKind::Summary,
            Some(_) => HeapNodeKind::Variable,
            None => HeapNodeKind::Cell,
        };
        let is_optional = group.may_be_empty || live > 0 && live < group.members.len();
        let mut node = HeapNode {
            id,
            kind,
            name: object
                .and_then(|it| it.declaration.as_ref())
                .map(|it| it.name.clone())
                .unwrap_or_default(),
            c_type: key.c_type.map(|it| program.symbols.types[it].name.clone()).unwrap_or_default(),
            length: group.may_be_many.then(|| amount(Interval::at_least((!is_optional).into()))),
            is_optional,
            is_touched: matches!(key.phase, Phase::Touched(_)),
            data: Vec::new(),
            edges: Vec::new(),
        };
        let mut slots = IndexMap::<(Layer, u64), Slot>::default();
        group.members.iter().for_each(|member| self.fill(&mut slots, member));
        let main = slots.iter().filter(|it| it.0.0 == layer).find_map(|it| it.1.goes_down());
        for ((own, _), slot) in slots {
            let is_old = own != layer;
            let name = if is_old { format!("\\old({})", slot.name) } else { slot.name.clone() };
            if is_old && (slot.changed == 0 || self.painter.shows_changes) {
                let verb =
                    if slot.changed == group.members.len() { CHANGED } else { PERHAPS_CHANGED };
                node.data.extend((slot.changed > 0 && live > 0).then(|| slot.name + verb));
                continue;
            }
            let all = group.members.iter().filter(|it| it.block.is_live_in(own)).count();
            let edges = self.edges(&slot.name, &slot.ends, slot.pointers == all, is_old);
            node.edges.extend(edges.into_iter().map(|edge| HeapEdge {
                is_certain: edge.is_certain
                    && !(group.may_be_many && edge.target == HeapTarget::Node(id)),
                ..edge
            }));
            if main.is_some_and(|main| slot.goes_down() == Some(!main)) {
                node.data.push(format!("{name}{POINTS_BACK}"));
            }
            let range = slot.range.filter(|_| slot.numbers == all && node.data.len() < MOST_DATA);
            node.data.extend(
                range.and_then(|it| bounds(&name, it, self.painter.values_of(slot.c_type))),
            );
        }
        node
    }

    fn fill(&self, slots: &mut IndexMap<(Layer, u64), Slot>, member: &Member) {
        let Member { block, facts, ends } = member;
        let painter = &self.painter;
        for (field, ends) in block.fields.iter().zip(ends) {
            if field.layer != painter.layer
                && (painter.shows_changes && painter.layer != NOW || field.layer == KEPT)
            {
                continue;
            }
            for (name, offset, c_type) in painter.members(block.c_type, field) {
                let slot = slots.entry((field.layer, offset)).or_default();
                let name = if name.is_empty() { WHOLE.into() } else { name };
                (slot.name, slot.c_type) = (name, c_type);
                let value = block.read(field.layer, field.offset, field.size);
                slot.changed += usize::from(block.differs(field));
                let ends = match &value {
                    Value::Pointer(_) => &ends[..],
                    value if painter.is_pointer(c_type) && value.is_zero() => &[End::Null],
                    _ if painter.is_pointer(c_type) => &[End::Unknown],
                    Value::Int(number) => {
                        let range = facts.range(number);
                        slot.range =
                            Some(slot.range.map_or(range, |it| it.merge(range, Merge::Join)));
                        slot.numbers += 1;
                        continue;
                    }
                    _ => continue,
                };
                slot.pointers += 1;
                slot.ends.extend(ends);
            }
        }
    }

    /// `is_sure` says that each cell at their start has one of the ends.
    fn edges(&self, name: &str, ends: &[End], is_sure: bool, is_old: bool) -> Vec<HeapEdge> {
        let mut targets = Vec::new();
        for end in ends {
            let target = match end {
                End::Group(key) | End::Child(key) | End::Parent(key) => match self.ids.get(key) {
                    Some(&id) => (HeapTarget::Node(id), !self.groups.all[key].may_be_many),
                    None => (HeapTarget::Unknown, true),
                },
                End::Null => (HeapTarget::Null, true),
                End::Unknown => (HeapTarget::Unknown, true),
            };
            targets.extend((!targets.contains(&target)).then_some(target));
        }
        let edge = |&(target, is_single): &(HeapTarget, bool)| HeapEdge {
            name: name.into(),
            target,
            is_certain: is_sure && is_single && targets.len() == 1,
            is_old,
        };
        targets.iter().map(edge).collect()
    }
}
