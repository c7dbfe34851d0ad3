//! What is known through foreign pointers, which may point anywhere.
//!
//! A write through one scrambles all memory, and any write outdates what was seen through them. A
//! run can only be given blocks of their own, though. So all of that happens only if pointers are
//! *entangled*, and an engine that wants inputs asks for a model in which they are not.

use invar_ir::Scalar;
use invar_lattices::Map;
use invar_smt::terms::{Sort, TermId, Terms};

use super::{Address, Place, Status};
use crate::axioms::Law;
use crate::numbers::{EXACT, Number};
use crate::pointers::MIXED;
use crate::value::Value;
use crate::{Encoder, Precision, State};

/// A base, an offset, a distance from there in bits, and a type.
pub(crate) type Sight = (TermId, TermId, i64, Scalar);

#[derive(Clone, Default)]
pub(crate) struct View {
    /// By the number of a [`Sight`]: the value, and the version of the contents that had it.
    seen: Map<(Value, u32)>,
    /// Versions. Two states with the same one are alike in all contents, or in which blocks live.
    contents: u32,
    lives: u32,
}

impl View {
    pub fn versions(&self) -> (u32, u32) {
        (self.contents, self.lives)
    }
}

impl Encoder<'_> {
    pub(crate) fn is_entangled(&mut self) -> TermId {
        self.is_narrowed |= self.entangled == Terms::FALSE;
        self.entangled
    }

    fn new_version(&mut self) -> u32 {
        self.versions += 1;
        self.versions
    }

    pub(crate) fn outdate_contents(&mut self, state: &mut State) {
        state.memory.foreign.contents = self.new_version();
    }

    pub(crate) fn outdate_lives(&mut self, state: &mut State) {
        state.memory.foreign.lives = self.new_version();
    }

    /// Something about a foreign block, which is `given` of one that a run is given.
    fn foreign_fact(&mut self, name: &str, arguments: &[TermId], given: bool) -> TermId {
        let fact =
            self.uninterpreted(name, arguments, Sort::Bool, Law::None, Precision::Approximate);
        let is_entangled = self.is_entangled();
        self.terms.ite(is_entangled, fact, Terms::bool(given))
    }

    /// A block that a run is given is never empty.
    pub(crate) fn foreign_size(&mut self, base: TermId) -> Number {
        let size = self.size_function("foreign_size", base, Precision::Approximate);
        let given = self.plus_constant(size, 1);
        self.choose(EXACT, self.entangled, size, given)
    }

    pub(super) fn foreign_status(
        &mut self,
        state: &State,
        address: Address,
        base: TermId,
    ) -> Status {
        let start = self.uninterpreted(
            "foreign_offset",
            &[base],
            self.sort_of(EXACT),
            Law::None,
            Precision::Approximate,
        );
        let (start, zero, is_entangled) =
            (self.of_type(EXACT, start), self.whole(0), self.is_entangled());
        let (start, version) = (
            self.choose(EXACT, is_entangled, start, zero),
            self.terms.int(state.memory.foreign.lives),
        );
        Status {
            place: Place::Foreign(base),
            condition: Terms::TRUE,
            offset: self.plus(start, address.pointer.number),
            size: self.foreign_size(base),
            live: self.foreign_fact("foreign_live", &[base, version], true),
            sealed: self.foreign_fact("foreign_sealed", &[base, version], false),
            is_data: self.foreign_fact("foreign_data", &[base], true),
            is_heap: self.foreign_fact("foreign_heap", &[base], true),
        }
    }

    pub(super) fn read_foreign(&mut self, state: &mut State, sight: Sight) -> Value {
        let (key, ty) = (self.sights.insert_full(sight).0 as u64, sight.3);
        let view = &mut state.memory.foreign;
        let earlier = view.seen.get(key).copied();
        if let Some((value, _)) = earlier.filter(|earlier| earlier.1 == view.contents) {
            return value;
        }
        let (mut value, is_entangled) = (self.any_value(ty, "given", None), self.is_entangled());
        let is_unwritten = self.perhaps(is_entangled);
        value.written = self.terms.not(is_unwritten);
        match earlier {
            Some((earlier, _)) => value = self.choose_value(ty, is_entangled, value, earlier),
            None => {
                _ = self.given_by.insert(
                    if ty == Scalar::Pointer { value.base } else { value.number.term },
                    sight.0,
                )
            }
        }
        view.seen.insert(key, (value, view.contents));
        value
    }

    /// A write that may have hit any block, if `condition` holds.
    pub(super) fn scramble(&mut self, state: &mut State, condition: TermId) {
        let is_entangled = self.is_entangled();
        let hits = self.terms.and(condition, is_entangled);
        state.memory.scrambled = self.terms.or(state.memory.scrambled, hits);
    }

    pub(super) fn write_foreign(
        &mut self,
        state: &mut State,
        sight: Sight,
        condition: TermId,
        value: Value,
    ) {
        self.scramble(state, condition);
        let old = self.read_foreign(state, sight);
        // What is read back is not known to be in the region that the map has for the load.
        let base = self.forgotten_base(value.base);
        let new = self.choose_value(sight.3, condition, Value { base, ..value }, old);
        let (key, view) = (self.sights.insert_full(sight).0 as u64, &mut state.memory.foreign);
        view.seen.insert(key, (new, view.contents));
    }

    /// A base as it is, unless it is a block's: then any foreign one.
    fn forgotten_base(&mut self, base: TermId) -> TermId {
        let is_block =
            self.test_base(base, &|this, leaf| this.terms.less(this.reserved[MIXED], leaf));
        if is_block == Terms::FALSE {
            return base;
        }
        let any = self.any_value(Scalar::Pointer, "pointer", None).base;
        self.is_entangled();
        self.terms.ite(is_block, any, base)
    }

    pub(super) fn choose_view(&mut self, condition: TermId, then: View, otherwise: &View) -> View {
        let [contents, lives] =
            [(then.contents, otherwise.contents), (then.lives, otherwise.lives)]
                .map(|(a, b)| if a == b { a } else { self.new_version() });
        let mut seen = then.seen.clone();
        for key in then.seen.differences(&otherwise.seen) {
            match then.seen.get(key).zip(otherwise.seen.get(key)) {
                Some((a, b)) => {
                    let value = self.choose_value(self.sights[key as usize].3, condition, a.0, b.0);
                    let is_current = (a.1, b.1) == (then.contents, otherwise.contents);
                    seen.insert(key, (value, if is_current { contents } else { u32::MAX }));
                }
                None => seen.remove(key),
            }
        }
        View { seen, contents, lives }
    }
}
