//! The fast path: the common case of each instruction, and nothing else.

use invar_ir::FunctionId;

use super::{Machine, Stop};
use crate::code::{Instruction, Label, Op};
use crate::value::{BlockId, Cell, NOWHERE};

/// A call with more arguments than this takes the general path.
const MAX_ARGUMENTS: usize = 8;

#[inline(always)]
fn extend(bits: u64, spare: u8) -> i64 {
    (bits << (spare & 63)) as i64 >> (spare & 63)
}

#[inline(always)]
fn float(bits: u64, spare: u8) -> f64 {
    if spare == 0 { f64::from_bits(bits) } else { f32::from_bits(bits as u32).into() }
}

/// Doubles have over twice the digits of singles, so rounding the four operations twice is exact.
/// A NaN's bits differ between hosts, so it is left to the general path.
#[inline(always)]
fn float_bits(value: f64, spare: u8) -> Option<u64> {
    let bits = if spare == 0 { value.to_bits() } else { (value as f32).to_bits().into() };
    (!value.is_nan()).then_some(bits)
}

fn float_from_int(bits: u64, Instruction { spare, flag: is_unsigned, .. }: Instruction) -> u64 {
    match (spare, is_unsigned) {
        (0, true) => (bits as f64).to_bits(),
        (0, false) => (bits as i64 as f64).to_bits(),
        (_, true) => (bits as f32).to_bits().into(),
        (_, false) => (bits as i64 as f32).to_bits().into(),
    }
}

fn float_to_int(
    value: f64,
    Instruction { spare, flag: is_unsigned, .. }: Instruction,
) -> Option<u64> {
    let whole = (value.abs() < 9e18).then_some(value as i64)?;
    let bits = whole as u64;
    let fits = if is_unsigned {
        whole >= 0 && bits <= u64::MAX >> spare
    } else {
        extend(bits, spare) == whole
    };
    fits.then_some(bits)
}

/// Whether two pointers are equal, if no address decides that.
#[inline(always)]
fn pointers_equal(a: Cell, b: Cell) -> Option<bool> {
    let is_ordinary = |cell: Cell| cell.tag > NOWHERE.raw() || cell == Cell::plain(0);
    ((a.tag | b.tag) < Cell::SPECIAL && is_ordinary(a) && is_ordinary(b)).then_some(a == b)
}

impl Machine<'_> {
    /// Runs until it must stop, or else until a group needs the general path. It pauses at a
    /// backward jump once no more than `reserve` ticks are left.
    pub(super) fn fast<const PROBED: bool>(&mut self, reserve: i64) -> Option<Stop> {
        let Self { code, state, probes, marks_to_skip, .. } = self;
        let (instructions, cells) = (self.instructions.as_slice(), self.cells.as_mut_slice());
        let (mut at, mut ticks) = (state.next, self.ticks - reserve);
        let mut probes = probes.as_mut().filter(|_| PROBED);
        let stop = 'run: loop {
            let instruction = instructions[at as usize];
            let Instruction { op, spare, flag, to, c, .. } = instruction;
            let (a, b) = (cells[instruction.a as usize], cells[instruction.b as usize]);
            ticks -= if PROBED { 2 } else { 1 };

            macro_rules! require {
                ($holds:expr) => {
                    if !$holds {
                        break 'run None;
                    }
                };
            }
            macro_rules! unwrap {
                ($option:expr) => {
                    match $option {
                        Some(value) => value,
                        None => break 'run None,
                    }
                };
            }
            macro_rules! probe {
                ($kind:ident, $outcome:expr, $left:expr, $right:expr) => {
                    if PROBED && let Some(probes) = &mut probes {
                        probes.$kind(at, $outcome, $left, $right);
                    }
                };
            }
            macro_rules! plain {
                ($bits:expr) => {{
                    require!(a.tag | b.tag == 0);
                    cells[to as usize] = Cell::plain($bits);
                }};
            }
            macro_rules! signed {
                ($result:expr) => {
                    plain!({
                        let result: i64 = unwrap!($result);
                        require!(extend(result as u64, spare) == result);
                        if PROBED && instruction.is_checked {
                            let limit = (if result < 0 { i64::MIN } else { i64::MAX }) >> spare;
                            probe!(signed, result < 0, result, limit);
                        }
                        result as u64
                    })
                };
            }
            macro_rules! wrapped {
                ($bits:expr) => {
                    plain!($bits & (u64::MAX >> (spare & 63)))
                };
            }
            macro_rules! amount {
                () => {{
                    require!(b.bits < u64::from(64 - spare));
                    b.bits as u32
                }};
            }
            macro_rules! test {
                ($kind:ident, $left:expr, $relation:tt, $right:expr) => {{
                    require!(a.tag | b.tag == 0);
                    let (left, right) = ($left, $right);
                    let holds = left $relation right;
                    probe!($kind, holds, left, right);
                    holds
                }};
            }
            macro_rules! truth {
                ($holds:expr) => {
                    cells[to as usize] = Cell::plain(u64::from(flag ^ $holds))
                };
            }
            macro_rules! go {
                ($target:expr) => {{
                    let target: Label = $target;
                    let is_paused = ticks <= 0 && target <= at;
                    at = target;
                    if is_paused {
                        break 'run Some(Stop::Paused);
                    }
                    continue 'run;
                }};
            }
            macro_rules! branch {
                ($holds:expr) => {
                    if $holds { go!(to) } else { go!(c) }
                };
            }
            macro_rules! address {
                () => {{
                    require!(b.tag == 0);
                    let step = unwrap!((b.bits as i64).checked_mul((c as i32).into()));
                    unwrap!((a.bits as i64).checked_add(step)) as u64
                }};
            }
            macro_rules! locate {
                ($bytes:expr, $is_write:expr) => {{
                    let address = address!();
                    let position = unwrap!(state.memory.locate(a.tag, address, $bytes, $is_write));
                    if PROBED && instruction.is_checked {
                        let block = &state.memory.blocks.raw[a.tag as usize];
                        let stride = u64::from((c as i32).unsigned_abs().max(1));
                        let (index, length) =
                            ((address - block.address) / stride, block.size / stride);
                        probe!(unsigned, false, index, length);
                    }
                    position
                }};
            }
            macro_rules! load {
                ($bytes:literal) => {{
                    let position = locate!($bytes, false);
                    let bits = unwrap!(state.memory.storage.plain::<$bytes>(position));
                    let extended = extend(bits, 64 - 8 * $bytes) as u64;
                    cells[to as usize] = Cell::plain(if flag { extended } else { bits });
                }};
            }
            macro_rules! load_pointer {
                ($bytes:literal) => {{
                    let (position, storage) = (locate!($bytes, false), &state.memory.storage);
                    let (bits, tag) = match storage.pointer::<$bytes>(position) {
                        Some(pointer) => pointer,
                        None => {
                            let bits = unwrap!(storage.plain::<$bytes>(position));
                            (bits, u32::from(bits != 0))
                        }
                    };
                    require!(bits as i64 >= 0);
                    cells[to as usize] = Cell { bits, tag };
                }};
            }
            macro_rules! store {
                ($bytes:literal) => {{
                    let (position, value) = (locate!($bytes, true), cells[to as usize]);
                    require!(value.tag == 0);
                    state.memory.storage.set_plain::<$bytes>(position, value.bits);
                }};
            }
            macro_rules! store_pointer {
                ($bytes:literal) => {{
                    let (position, Cell { bits, tag }) =
                        (locate!($bytes, true), cells[to as usize]);
                    require!(tag < Cell::SPECIAL && bits >> u32::min(8 * $bytes, 63) == 0);
                    if tag == u32::from(bits != 0) {
                        state.memory.storage.set_plain::<$bytes>(position, bits);
                    } else {
                        require!(state.memory.storage.set_pointer::<$bytes>(position, bits, tag));
                    }
                }};
            }

            let (x, y) = (a.bits as i64, b.bits as i64);
            match op {
                Op::General => break None,
                Op::Mark if *marks_to_skip == 0 => break Some(Stop::Marked),
                Op::Mark => *marks_to_skip -= 1,
                Op::Move => {
                    require!(a.tag < Cell::SPECIAL);
                    cells[to as usize] = a;
                }
                Op::Unset => cells[to as usize] = Cell::UNWRITTEN,
                Op::Input => {
                    let ready = unwrap!(state.ready.get_mut(c as usize));
                    ready.count = unwrap!(ready.count.checked_sub(1));
                    cells[to as usize] = Cell::plain(ready.bits);
                }
                Op::Select => {
                    let otherwise = cells[c as usize];
                    require!(a.tag == 0 && b.tag | otherwise.tag < Cell::SPECIAL);
                    cells[to as usize] = if a.bits != 0 { b } else { otherwise };
                }

                Op::AddSigned => signed!(x.checked_add(y)),
                Op::SubtractSigned => signed!(x.checked_sub(y)),
                Op::MultiplySigned => signed!(x.checked_mul(y)),
                Op::DivideSigned => signed!(x.checked_div(y)),
                Op::RemainderSigned => plain!({
                    require!(y != -1 || x != i64::MIN >> spare);
                    unwrap!(x.checked_rem(y)) as u64
                }),
                Op::ShiftLeftSigned => signed!({
                    let amount = amount!();
                    Some(x << amount).filter(|result| result >> amount == x)
                }),
                Op::ShiftRightSigned => plain!((x >> amount!()) as u64),
                Op::Add => wrapped!(a.bits.wrapping_add(b.bits)),
                Op::Subtract => wrapped!(a.bits.wrapping_sub(b.bits)),
                Op::Multiply => wrapped!(a.bits.wrapping_mul(b.bits)),
                Op::Divide => plain!(unwrap!(a.bits.checked_div(b.bits))),
                Op::Remainder => plain!(unwrap!(a.bits.checked_rem(b.bits))),
                Op::ShiftLeft => wrapped!(a.bits << amount!()),
                Op::ShiftRight => plain!(a.bits >> amount!()),
                Op::And => plain!(a.bits & b.bits),
                Op::Or => plain!(a.bits | b.bits),
                Op::Xor => plain!(a.bits ^ b.bits),
                Op::WrapSigned => plain!(extend(a.bits, spare) as u64),
                Op::Wrap => wrapped!(a.bits),

                Op::Equal => truth!(test!(signed, x, ==, y)),
                Op::Less => truth!(test!(signed, x, <, y)),
                Op::Below => truth!(test!(unsigned, a.bits, <, b.bits)),
                Op::PointerEqual => truth!(unwrap!(pointers_equal(a, b))),
                Op::PointerLess => {
                    require!(a.tag == b.tag && a.tag < Cell::SPECIAL);
                    truth!(x < y);
                }
                Op::FloatEqual => {
                    truth!(test!(float, float(a.bits, spare), ==, float(b.bits, spare)))
                }
                Op::FloatLess => {
                    truth!(test!(float, float(a.bits, spare), <, float(b.bits, spare)))
                }
                Op::FloatAtMost => {
                    truth!(test!(float, float(a.bits, spare), <=, float(b.bits, spare)))
                }

                Op::FloatAdd | Op::FloatSubtract | Op::FloatMultiply | Op::FloatDivide => {
                    let (x, y) = (float(a.bits, spare), float(b.bits, spare));
                    let result = match op {
                        Op::FloatAdd => x + y,
                        Op::FloatSubtract => x - y,
                        Op::FloatMultiply => x * y,
                        _ => x / y,
                    };
                    plain!(unwrap!(float_bits(result, spare)));
                }
                Op::FloatFromInt => plain!(float_from_int(a.bits, instruction)),
                Op::FloatFromFloat => plain!(unwrap!(float_bits(float(a.bits, 32 - spare), spare))),
                Op::FloatToInt => plain!(unwrap!(float_to_int(float(a.bits, 0), instruction))),

                Op::Element => {
                    require!(a.tag < Cell::SPECIAL);
                    cells[to as usize] = Cell { bits: address!(), tag: a.tag };
                }
                Op::Distance => {
                    require!(a.tag == b.tag && a.tag < Cell::SPECIAL);
                    let distance = unwrap!(x.checked_sub(y)) / i64::from(c);
                    cells[to as usize] = Cell::plain(distance as u64);
                }
                Op::BlockSize | Op::Live | Op::Inside => {
                    require!(a.tag < Cell::SPECIAL && b.tag == 0);
                    let block = &state.memory.blocks[BlockId::from_raw(a.tag)];
                    require!(block.is_live && !(flag && block.is_read_only));
                    if op == Op::BlockSize {
                        require!(block.size as i64 >= 0);
                        cells[to as usize] = Cell::plain(block.size);
                    } else if op == Op::Inside {
                        require!(x >= block.address as i64 && y >= 0 && block.holds_data());
                        let end = a.bits - block.address + b.bits;
                        require!(end <= block.size);
                        probe!(unsigned, false, end, block.size + 1);
                    }
                }
                Op::Load1 => load!(1),
                Op::Load2 => load!(2),
                Op::Load4 => load!(4),
                Op::Load8 => load!(8),
                Op::LoadPointer4 => load_pointer!(4),
                Op::LoadPointer8 => load_pointer!(8),
                Op::Store1 => store!(1),
                Op::Store2 => store!(2),
                Op::Store4 => store!(4),
                Op::Store8 => store!(8),
                Op::StorePointer4 => store_pointer!(4),
                Op::StorePointer8 => store_pointer!(8),

                Op::Jump => go!(to),
                Op::BranchEqual => branch!(test!(signed, x, ==, y)),
                Op::BranchLess => branch!(test!(signed, x, <, y)),
                Op::BranchBelow => branch!(test!(unsigned, a.bits, <, b.bits)),
                Op::Call => {
                    let function = FunctionId::from_raw(to);
                    let count = code.routines[function].parameters.len();
                    let mut arguments = [Cell::default(); MAX_ARGUMENTS];
                    let arguments = unwrap!(arguments.get_mut(..count));
                    for (argument, &slot) in arguments.iter_mut().zip(&code.arguments[c as usize..])
                    {
                        *argument = cells[slot as usize];
                        require!(argument.tag < Cell::SPECIAL);
                    }
                    require!(state.call(
                        code,
                        cells,
                        function,
                        arguments,
                        code.owners[at as usize]
                    ));
                    go!(state.next);
                }
                Op::Return => {
                    require!(a.tag < Cell::SPECIAL);
                    let result = if flag { a } else { Cell::UNWRITTEN };
                    ticks -= unwrap!(state.return_with(code, cells, result)) as i64;
                    go!(state.next);
                }
            }
            at += 1;
        };
        state.next = if stop.is_some() { at } else { code.groups[code.owners[at as usize]].start };
        self.ticks = ticks + reserve;
        stop
    }
}
