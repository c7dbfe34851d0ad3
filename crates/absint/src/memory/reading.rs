//! What loads find in a block's contents. Offsets here lie inside the block.

use std::ops::Range;

use invar_domains::{Interval, Lattice, Strided, Truth};
use invar_ir::{Access, DataModel, Scalar};

use super::{Contents, Stretch, Value};

/// The bits that an access takes of each of its bytes.
pub fn masks(access: Access, model: DataModel) -> impl Iterator<Item = u8> {
    let taken = super::keys::bit_extent(0, access, model);
    (0..i128::from(access.bytes(model))).map(move |byte| {
        (0..8).filter(|bit| taken.contains(&(8 * byte + bit))).map(|bit| 1 << bit).sum()
    })
}

fn hull(offsets: Strided, size: u8) -> Range<i128> {
    offsets.range().low()..offsets.range().high() + i128::from(size)
}

/// The offsets from which `size` bytes have one in `extent`.
fn touching(offsets: Strided, size: u8, extent: &Range<i128>) -> Option<Strided> {
    offsets.meet(Interval::new(extent.start + 1 - i128::from(size), extent.end - 1))
}

impl Contents {
    /// The constant bytes at an offset, where each has its bits in `needed` written.
    pub fn bits(&self, offset: i128, needed: impl IntoIterator<Item = u8>) -> Option<u128> {
        (0..).zip(needed).try_fold(0, |bits, (index, mask)| {
            let (extent, stretch) = self.overlapping(offset + index..Self::END).next()?;
            let element = stretch.element.as_ref().filter(|_| stretch.must & mask == mask)?;
            let place = (offset + index - extent.start) % stretch.element_size();
            let byte = element.bits()?.to_le_bytes()[place as usize];
            Some(bits | u128::from(byte).checked_shl(8 * index as u32)?)
        })
    }

    /// All that a load may give, or `None` for anything. `is_written` vouches for its bytes.
    pub fn read(
        &self,
        offsets: Strided,
        access: Access,
        is_written: bool,
        model: DataModel,
    ) -> Option<Value> {
        let size = access.bytes(model);
        let assemble = |offset: i128| {
            let needed = masks(access, model).map(|mask| if is_written { 0 } else { mask });
            Value::of_bits(self.bits(offset, needed)? >> access.first_bit.unwrap_or(0), access.ty)
        };
        let mut result: Option<Value> = None;
        let mut include = |value: Value| {
            result = Some(result.as_ref().map_or(value.clone(), |earlier| earlier.join(&value)));
        };
        for (extent, stretch) in self.overlapping(hull(offsets, size)) {
            let Some(touching) = touching(offsets, size, &extent) else { continue };
            if is_written && stretch.may == 0 {
                continue;
            }
            let last = extent.end - i128::from(size);
            let is_inside =
                extent.start <= touching.range().low() && touching.range().high() <= last;
            let whole = stretch.element.as_ref().filter(|element| {
                let is_aligned =
                    element.size == size && touching.is_aligned(extent.start, size.into());
                let is_uniform = || {
                    element.uniform_byte().is_some_and(|byte| {
                        byte == 0
                            || access.first_bit.is_none()
                                && !matches!(access.ty, Scalar::Unbounded { .. })
                    })
                };
                is_inside
                    && (is_written || stretch.must == 0xff)
                    && (is_aligned && access.first_bit.is_none() || is_uniform())
            });
            match whole.and_then(|element| element.read_as(access.ty, size.min(16))) {
                Some(value) => include(value),
                None => {
                    for offset in touching.values(16)? {
                        include(assemble(offset)?);
                    }
                }
            }
        }
        result
    }

    /// Whether all bits of an access are written.
    pub fn is_written(&self, offsets: Strided, access: Access, model: DataModel) -> Truth {
        let (mut is_certain, mut is_possible) = (true, true);
        let mut note = |offsets: Strided, size: u8, mask: u8| {
            let (mut some_may, mut all_may) = (false, true);
            for (extent, stretch) in self.overlapping(hull(offsets, size)) {
                if touching(offsets, size, &extent).is_some() {
                    is_certain &= stretch.must & mask == mask;
                    some_may |= stretch.may & mask == mask;
                    all_may &= stretch.may & mask == mask;
                }
            }
            is_possible &= if offsets.stride() == 0 { all_may } else { some_may };
        };
        match access.first_bit {
            None => note(offsets, access.bytes(model), 0xff),
            Some(_) => (0..).zip(masks(access, model)).for_each(|(index, mask)| {
                note(offsets.plus(Interval::point(index).into()), 1, mask);
            }),
        }
        Truth::of_outcomes(is_possible, !is_certain)
    }

    /// Records that the bits of an access are written, with what they may hold already.
    pub fn mark_written(&mut self, offset: i128, access: Access, model: DataModel) {
        let mut mark = |part: Range<i128>, mask: u8| {
            let marked = self.slice(part.clone()).map(|_, stretch| Stretch {
                must: stretch.must | mask,
                may: stretch.may | mask,
                ..stretch.clone()
            });
            self.write(part.start, &marked);
        };
        match access.first_bit {
            None => mark(offset..offset + i128::from(access.bytes(model)), 0xff),
            Some(_) => {
                (offset..).zip(masks(access, model)).for_each(|(at, mask)| mark(at..at + 1, mask))
            }
        }
    }
}
