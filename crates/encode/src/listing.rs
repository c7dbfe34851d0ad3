//! What a user would want to see of a state: the variables in scope, and the first elements and
//! members of what they hold or point to, each as C and as a term.

use invar_base::Int;
use invar_ir::*;
use invar_smt::terms::{Model, TermId, Terms, Value as Datum};

use crate::memory::Address;
use crate::numbers::EXACT;
use crate::outline::{Site, Target};
use crate::state::variable_key;
use crate::{Encoder, State};

/// How many elements of one array are listed, and how many values of one variable.
const MOST_ELEMENTS: u64 = 6;
const MOST_VALUES: usize = 16;
const MOST_POINTERS_FOLLOWED: u32 = 2;

pub struct Listed {
    pub text: String,
    pub c_type: TypeId,
    pub term: TermId,
    /// When it exists and is written.
    pub is_there: TermId,
}

#[derive(Default)]
pub struct Listing {
    pub values: Vec<Listed>,
    /// Pointers, each with a base and an offset, so that those into one block can be told.
    pub pointers: Vec<(String, [TermId; 2], u64)>,
    /// Formulas under which no block has more elements than are listed.
    pub is_complete: Vec<TermId>,
}

/// Something in memory. For a record behind a pointer, `text` ends in `->`.
struct Item {
    text: String,
    c_type: TypeId,
    address: Address,
    depth: u32,
}

impl Encoder<'_> {
    /// The check that a location is at.
    pub fn check_at(&self, location: crate::Location) -> Option<(CheckId, ExprId)> {
        let node = self.program.functions[self.function(location)].nodes.get(location.node)?;
        match *node.statements.get(location.index as usize)? {
            Statement::Check { check, holds, .. } => Some((check, holds)),
            _ => None,
        }
    }

    pub fn listing(&mut self, state: &State) -> Listing {
        let (program, mut state, mut listing) = (self.program, state.clone(), Listing::default());
        let node = &program.functions[self.function(state.location)].nodes[state.location.node];
        let mut places: Vec<Place> = program.symbols.locals(node.scope).collect();
        places.reverse();
        places.extend(&program.symbols.globals);
        for id in self.check_at(state.location).into_iter().flat_map(|it| program.exprs.walk(it.1))
        {
            if let ExprKind::Var(variable) = program.exprs[id].kind
                && !places.contains(&Place::Variable(variable))
            {
                places.push(Place::Variable(variable));
            }
        }
        for place in places {
            let Some(Declaration { name, c_type, .. }) = program.declaration(place) else {
                continue;
            };
            let (first, text, c_type, mut items) =
                (listing.values.len(), name.clone(), *c_type, Vec::new());
            match place {
                Place::Variable(variable) => {
                    let value = self.home(&mut state, variable).get(variable_key(variable));
                    let Some(&pointer) = value else { continue };
                    let address = Address { pointer, target: self.outline.map.variables[variable] };
                    let item = Item { text, c_type, address, depth: 0 };
                    self.list_value(&state, item, pointer.written, &mut listing, &mut items);
                }
                Place::Object(object) => {
                    let pointer = self.start_of_site(&state, Site::Object(object));
                    let target = self.outline.map.sites[Site::Object(object).id(program)];
                    items.push(Item {
                        text,
                        c_type,
                        address: Address { pointer, target },
                        depth: 0,
                    });
                }
            }
            while let Some(item) =
                items.pop().filter(|_| listing.values.len() < first + MOST_VALUES)
            {
                self.list_item(&mut state, item, &mut listing, &mut items);
            }
        }
        self.scratch = Default::default();
        listing
    }

    fn moved(&mut self, Address { mut pointer, target }: Address, bytes: u64) -> Address {
        pointer.number = self.plus_constant(pointer.number, bytes.min(1 << 56) as i64);
        Address { pointer, target: target.map(|target| self.outline.map.advanced(target, bytes)) }
    }

    /// The item's address is its value.
    fn list_value(
        &mut self,
        state: &State,
        item: Item,
        is_there: TermId,
        listing: &mut Listing,
        items: &mut Vec<Item>,
    ) {
        let (Item { text, c_type, address, depth }, types) = (item, &self.program.symbols.types);
        let ty = match types[c_type].shape {
            Shape::Number(ty) => self.number_type(ty),
            Shape::Character => Scalar::signed(8),
            Shape::Pointer(element) => {
                let Some(size) = types[element].size.filter(|&size| size > 0) else { return };
                let offset = self.in_sort(EXACT, address.pointer.number);
                listing.pointers.push((text.clone(), [address.pointer.base, offset], size));
                let Some(Target { region, .. }) =
                    address.target.filter(|_| depth < MOST_POINTERS_FOLLOWED)
                else {
                    return;
                };
                let period = self.outline.map.regions[region].period as u64;
                if period == 0 || !size.is_multiple_of(period) {
                    let is_record = matches!(types[element].shape, Shape::Record { .. });
                    let text = if is_record { format!("{text}->") } else { format!("*{text}") };
                    return items.push(Item { text, c_type: element, address, depth: depth + 1 });
                }
                let (extent, most) = (
                    self.block_size(state, address),
                    self.whole(size.saturating_mul(MOST_ELEMENTS)),
                );
                listing.is_complete.push(self.at_most(extent, most));
                return self.list_elements(
                    Item { text, c_type: element, address, depth: depth + 1 },
                    MOST_ELEMENTS,
                    items,
                );
            }
            _ => return,
        };
        let term = self.in_sort(ty, address.pointer.number);
        listing.values.push(Listed { text, c_type, term, is_there });
    }

    fn list_elements(&mut self, first: Item, count: u64, items: &mut Vec<Item>) {
        let size = self.program.symbols.types[first.c_type].size.unwrap_or(0);
        for index in (0..count.min(MOST_ELEMENTS)).rev() {
            let address = self.moved(first.address, size.saturating_mul(index));
            let text = match first.text.starts_with('*') {
                true => format!("({})[{index}]", first.text),
                false => format!("{}[{index}]", first.text),
            };
            items.push(Item { text, address, ..first });
        }
    }

    fn list_item(
        &mut self,
        state: &mut State,
        item: Item,
        listing: &mut Listing,
        items: &mut Vec<Item>,
    ) {
        let ty = match self.program.symbols.types[item.c_type].shape {
            Shape::Opaque => return,
            Shape::Array { element, length } => {
                return self.list_elements(
                    Item { c_type: element, ..item },
                    length.unwrap_or(MOST_ELEMENTS),
                    items,
                );
            }
            Shape::Record { ref members, .. } => {
                for member in members
                    .iter()
                    .filter(|it| it.bit_field.is_none())
                    .take(MOST_VALUES)
                    .collect::<Vec<_>>()
                    .into_iter()
                    .rev()
                {
                    let dot =
                        if item.text.ends_with("->") || member.name.is_empty() { "" } else { "." };
                    let (text, address) = (
                        format!("{}{dot}{}", item.text, member.name),
                        self.moved(item.address, member.offset),
                    );
                    items.push(Item { text, c_type: member.c_type, address, ..item });
                }
                return;
            }
            Shape::Number(ty) => ty,
            Shape::Character => Scalar::signed(8),
            Shape::Pointer(_) => Scalar::Pointer,
        };
        let access = Access::whole(ty);
        let Some(target) = item.address.target.filter(|&it| self.has_lanes_for(it, access)) else {
            return;
        };
        let (pointer, is_held) =
            (self.load(state, item.address, access), self.is_held(state, item.address));
        let address = Address { pointer, target: self.outline.map.pointee_at(target) };
        let is_there = self.terms.and(is_held, pointer.written);
        if is_there != Terms::FALSE {
            self.list_value(state, Item { address, ..item }, is_there, listing, items);
        }
    }
}

impl Listing {
    /// Each value that is there in a model, as C.
    pub fn texts(&self, encoder: &Encoder, model: &Model) -> Vec<(String, String)> {
        let (symbols, mut texts) = (&encoder.program.symbols, Vec::new());
        let number = |term| match model.value(&encoder.terms, term) {
            Datum::Number(number) => number,
            truth => Int::from(truth.is_true()),
        };
        for Listed { text, c_type, term, is_there } in &self.values {
            let value = number(*term);
            let value = match (&symbols.types[*c_type].shape, symbols.enumerator(*c_type, &value)) {
                (_, Some(name)) => name.into(),
                (Shape::Number(Scalar::Float(format)), _) => {
                    format.to_c(value.try_into().unwrap_or(0))
                }
                _ => value.to_string(),
            };
            texts.extend(model.satisfies(&encoder.terms, *is_there).then(|| (text.clone(), value)));
        }
        for (at, (text, [base, offset], size)) in self.pointers.iter().enumerate() {
            let mut earlier = self.pointers[..at].iter().filter(|it| it.2 == *size);
            let value = match earlier.find(|other| number(other.1[0]) == number(*base)) {
                _ if number(*base).is_zero() => "NULL".into(),
                Some((other, [_, start], _)) => match (number(*offset) - number(*start)) / size {
                    distance if distance.is_zero() => other.clone(),
                    distance if distance < Int::ZERO => format!("{other} - {}", -distance),
                    distance => format!("{other} + {distance}"),
                },
                None => continue,
            };
            texts.push((text.clone(), value));
        }
        texts
    }
}
