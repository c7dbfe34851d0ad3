//! What a user can see of a state: the scalars that the names in scope lead to.

use invar_base::HashSet;
use invar_domains::{Dimension, Interval, Lattice, Numeric, Strided, Truth};
use invar_ir::*;

use crate::memory::{BlockName, Value, keys};
use crate::state::State;
use crate::structure::{operands, statements};

/// An array with more elements than this is shown as a whole, or not at all.
const LONGEST_SPELT_OUT: u64 = 4;
/// The most scalars that are shown of one name.
const MOST_PARTS: usize = 12;

/// A scalar with a name in C, or all the elements of an array.
pub struct Sighting {
    /// The declared name that it starts from.
    pub root: String,
    /// `i`, `q->count`, `a[2].x`; or `a[*]`.
    pub name: String,
    pub is_whole_array: bool,
    pub ty: Scalar,
    pub c_type: TypeId,
    pub value: Value,
    pub dimension: Option<Dimension>,
}

/// The names that are visible in a scope and hidden by no other, the outermost first.
pub fn visible(program: &Program, scope: ScopeId) -> Vec<Place> {
    let mut names = HashSet::default();
    let places = program.symbols.locals(scope).chain(program.symbols.globals.iter().rev().copied());
    let is_new =
        |place: &Place| program.declaration(*place).is_some_and(|found| names.insert(&found.name));
    let mut places: Vec<Place> = places.filter(is_new).collect();
    places.reverse();
    places
}

/// The places that a function's own code mentions.
pub fn used_by(program: &Program, function: FunctionId) -> HashSet<Place> {
    let function = &program.functions[function];
    let written = statements(function).filter_map(Statement::target).map(Place::Variable);
    operands(function).flat_map(|operand| mentioned(program, operand)).chain(written).collect()
}

/// What is worth showing at a node: its locals, and the globals that are `used`. Before a
/// declaration has run, its own names are not.
pub fn relevant(
    program: &Program,
    node: &Node,
    is_before: bool,
    used: &HashSet<Place>,
) -> Vec<Place> {
    let Node { scope, span, .. } = *node;
    let is_own = |found: &Declaration| {
        found.span.file == span.file && (span.start..span.end).contains(&found.span.start)
    };
    let locals: HashSet<Place> = program.symbols.locals(scope).collect();
    let mut places = visible(program, scope);
    places.retain(|place| {
        is_users(program, *place) && (locals.contains(place) || used.contains(place))
    });
    places.retain(|&place| !(is_before && program.declaration(place).is_some_and(is_own)));
    places
}

/// The user's variables and objects that an expression mentions, from left to right.
pub fn mentioned(program: &Program, expr: ExprId) -> Vec<Place> {
    let places = program.exprs.walk(expr).filter_map(|part| match program.exprs[part].kind {
        ExprKind::Var(variable) | ExprKind::Written(variable) => Some(Place::Variable(variable)),
        ExprKind::Object(object) => Some(Place::Object(object)),
        _ => None,
    });
    let mut places: Vec<Place> = places.filter(|&place| is_users(program, place)).collect();
    places.reverse();
    places
}

pub fn is_users(program: &Program, place: Place) -> bool {
    program
        .declaration(place)
        .is_some_and(|found| !program.sources.files[found.span.file].is_built_in)
}

/// What the places hold, apart from what is certainly unwritten. A pointer to one struct also shows
/// that struct's members.
pub fn look<N: Numeric>(program: &Program, state: &State<N>, places: &[Place]) -> Vec<Sighting> {
    let mut seen = Vec::new();
    for &place in places {
        let Some(Declaration { name, c_type, .. }) = program.declaration(place) else { continue };
        let mut walk =
            Walk { program, state, root: name, room: seen.len() + MOST_PARTS, seen: &mut seen };
        match place {
            Place::Object(object) => {
                walk.block(BlockName::of_object(object), Strided::ZERO, *c_type, name.clone())
            }
            Place::Variable(variable) => walk.variable(variable, *c_type),
        }
    }
    seen
}

struct Walk<'a, N> {
    program: &'a Program,
    state: &'a State<N>,
    root: &'a str,
    room: usize,
    seen: &'a mut Vec<Sighting>,
}

impl<N: Numeric> Walk<'_, N> {
    fn variable(&mut self, variable: VarId, c_type: TypeId) {
        let (holder, ty) = (keys::variable(variable), self.program.variables[variable].ty);
        if self.state.written(holder) == Truth::False {
            return;
        }
        let value = self.state.get(holder, ty).value();
        let target = value.as_pointer().and_then(|pointer| pointer.single_block());
        let (root, name) = (self.root.to_owned(), self.root.to_owned());
        self.seen.push(Sighting {
            root,
            name,
            is_whole_array: false,
            ty,
            c_type,
            value,
            dimension: Some(holder),
        });
        let types = &self.program.symbols.types;
        if let (Some((block, offsets)), Shape::Pointer(pointee)) = (target, &types[c_type].shape)
            && offsets.stride() == 0
            && let Shape::Record { members, .. } = &types[*pointee].shape
        {
            self.members(block, offsets, members, &format!("{}->", self.root));
        }
    }

    fn members(&mut self, block: BlockName, offsets: Strided, members: &[Member], prefix: &str) {
        for member in members.iter().filter(|member| !member.name.is_empty()).take(4 * MOST_PARTS) {
            let offsets = offsets.plus(Interval::point(member.offset.into()).into());
            let name = format!("{prefix}{}", member.name);
            match member.bit_field {
                Some(access) => self.scalar(block, offsets, member.c_type, name, access),
                None => self.block(block, offsets, member.c_type, name),
            }
        }
    }

    fn block(&mut self, block: BlockName, offsets: Strided, c_type: TypeId, name: String) {
        const LONGEST_NAME: usize = 40;
        if self.seen.len() >= self.room || name.len() > self.root.len() + LONGEST_NAME {
            return;
        }
        let types = &self.program.symbols.types;
        let ty = match types[c_type].shape {
            Shape::Number(ty) => ty,
            Shape::Character => Scalar::signed(8),
            Shape::Pointer(_) => Scalar::Pointer,
            Shape::Record { ref members, .. } => {
                return self.members(block, offsets, members, &format!("{name}."));
            }
            Shape::Array { element, length: Some(length @ 1..) } => {
                let size = i128::from(types[element].size.unwrap_or(0));
                if length > LONGEST_SPELT_OUT || name.contains('[') {
                    let all = Strided::multiples(
                        Interval::new(0, size * i128::from(length - 1)),
                        size as u128,
                    );
                    return self.block(block, offsets.plus(all), element, format!("{name}[*]"));
                }
                for index in 0..i128::from(length) {
                    self.block(
                        block,
                        offsets.plus(Interval::point(index * size).into()),
                        element,
                        format!("{name}[{index}]"),
                    );
                }
                return;
            }
            Shape::Array { .. } | Shape::Opaque => return,
        };
        self.scalar(block, offsets, c_type, name, Access::whole(ty));
    }

    fn scalar(
        &mut self,
        name: BlockName,
        offsets: Strided,
        c_type: TypeId,
        text: String,
        access: Access,
    ) {
        let model = self.program.data_model;
        let extent = offsets.range() + Interval::new(0, access.bytes(model).into());
        let block = self.state.block(name).filter(|block| {
            !block.may_be_freed && extent.is_within(&Interval::new(0, block.size.low()))
        });
        let Some(block) =
            block.filter(|block| block.contents.is_written(offsets, access, model) != Truth::False)
        else {
            return;
        };
        let mut value = block
            .contents
            .read(offsets, access, false, model)
            .unwrap_or_else(|| Value::all(access.ty));
        let dimension =
            offsets.range().as_point().and_then(|offset| keys::cell(name, offset, access));
        if let Some(dimension) = dimension {
            value = self.state.held_in(dimension, value).value();
        }
        let (root, is_whole_array) = (self.root.to_owned(), text.contains('*'));
        self.seen.push(Sighting {
            root,
            name: text,
            is_whole_array,
            ty: access.ty,
            c_type,
            value,
            dimension,
        });
    }
}
