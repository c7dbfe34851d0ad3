//! Facts about products, quotients and remainders whose circuits are linear in the width.

use invar_base::Int;
use invar_sat::{Circuit, Edge, Word};

use super::constant;

/// How many low bits of a product one lemma makes exact.
const EXACT_LOW_BITS: usize = 4;

/// `premise` implies that the words are equal.
pub(super) fn forces(circuit: &mut Circuit, premise: Edge, left: &[Edge], right: &[Edge]) -> Edge {
    let equal = circuit.equal(left, right);
    circuit.or(!premise, equal)
}

fn is(circuit: &mut Circuit, word: &[Edge], value: Int) -> Edge {
    circuit.equal(word, &constant(&value, word.len()))
}

/// Entry `i` tells whether the word needs more than `i` bits, not counting its sign if it has one.
fn exceeds(circuit: &mut Circuit, word: &[Edge], is_signed: bool) -> Word {
    let sign = if is_signed { word[word.len() - 1] } else { Edge::FALSE };
    let mut exceeds = vec![Edge::FALSE; word.len() + 1];
    for position in (0..word.len()).rev() {
        let differs = circuit.xor(word[position], sign);
        exceeds[position] = circuit.or(differs, exceeds[position + 1]);
    }
    exceeds
}

/// Whether the bits that the two words need come to more than `limit`.
fn exceed_together(circuit: &mut Circuit, left: &[Edge], right: &[Edge], limit: usize) -> Edge {
    let mut within: Word =
        (0..limit).map(|bits| !circuit.and(left[bits], right[limit - 1 - bits])).collect();
    within.extend([!left[limit], !right[limit]]);
    !circuit.all(within)
}

pub(super) fn product_lemmas(
    circuit: &mut Circuit,
    left: &[Edge],
    right: &[Edge],
    product: &[Edge],
) -> Vec<Edge> {
    let (width, low) = (product.len(), EXACT_LOW_BITS.min(product.len()));
    let exact = circuit.multiply(&left[..low], &right[..low]);
    let mut lemmas = vec![circuit.equal(&product[..low], &exact)];
    for (factor, other) in [(left, right), (right, left)] {
        for (value, multiple) in [(Int::ONE, other.to_vec()), (Int::NEG_ONE, circuit.negate(other))]
        {
            let premise = is(circuit, factor, value);
            lemmas.push(forces(circuit, premise, product, &multiple));
        }
        // The product has the trailing zeros of a factor, and no more if the other factor is odd.
        let (mut is_zero_below, mut has_zeros, mut has_no_more) =
            (Edge::TRUE, Word::new(), Word::new());
        for (&bit, &result) in factor.iter().zip(product) {
            let is_lowest = circuit.and(is_zero_below, bit);
            is_zero_below = circuit.and(is_zero_below, !bit);
            has_zeros.push(!circuit.and(is_zero_below, result));
            let differs = circuit.xor(result, other[0]);
            has_no_more.push(!circuit.and(is_lowest, differs));
        }
        lemmas.extend([has_zeros, has_no_more].map(|facts| circuit.all(facts)));
    }
    for is_signed in [false, true] {
        let sizes = [left, right, product].map(|word| exceeds(circuit, word, is_signed));
        // Small factors have a small product. The limits are those of overflow checks.
        for bits in (3..).map(|power| 1 << power).take_while(|&bits| bits < width) {
            let sign = usize::from(is_signed);
            let is_large = exceed_together(circuit, &sizes[0], &sizes[1], bits - 2 * sign);
            lemmas.push(circuit.or(is_large, !sizes[2][bits - sign]));
        }
        if width > 2 {
            let may_wrap =
                exceed_together(circuit, &sizes[0], &sizes[1], width - 2 * usize::from(is_signed));
            let [is_left_zero, is_right_zero] = [left, right].map(|factor| circuit.is_zero(factor));
            let is_plain = circuit.all(vec![!may_wrap, !is_left_zero, !is_right_zero]);
            let facts = if is_signed {
                let sign = circuit.xor(left[width - 1], right[width - 1]);
                [circuit.xor(sign, product[width - 1]), circuit.is_zero(product)]
            } else {
                [left, right].map(|factor| circuit.less(product, factor, false))
            };
            lemmas.extend(facts.map(|is_absurd| !circuit.and(is_plain, is_absurd)));
        }
    }
    lemmas
}

/// `product` is that of the quotient and the divisor, if some term needs it anyway.
pub(super) fn division_lemmas(
    circuit: &mut Circuit,
    [dividend, divisor, quotient, remainder]: [&[Edge]; 4],
    product: Option<&[Edge]>,
) -> Vec<Edge> {
    let width = dividend.len();
    let result = [quotient, remainder].concat();
    let case = |circuit: &mut Circuit, premise: Edge, quotient: Word, remainder: &[Edge]| {
        forces(circuit, premise, &result, &[&quotient, remainder].concat())
    };
    let (is_by_zero, is_by_one) = (circuit.is_zero(divisor), is(circuit, divisor, Int::ONE));
    let mut difference = dividend.to_vec();
    let fits_once = circuit.accumulate(&mut difference, divisor, true);
    let is_difference_small = circuit.less(&difference, divisor, false);
    let fits_just_once = circuit.and(fits_once, is_difference_small);
    let is_remainder_small = circuit.less(remainder, divisor, false);
    let is_quotient_zero = circuit.is_zero(quotient);
    let (half, is_by_few) =
        ([&dividend[1..], &[Edge::FALSE]].concat(), circuit.is_zero(&divisor[1..]));
    let exceeds_half = circuit.less(&half, quotient, false);
    let mut lemmas = vec![
        case(circuit, is_by_zero, vec![Edge::TRUE; width], dividend),
        case(circuit, is_by_one, dividend.to_vec(), &vec![Edge::FALSE; width]),
        case(circuit, !fits_once, vec![Edge::FALSE; width], dividend),
        case(circuit, fits_just_once, constant(&Int::ONE, width), &difference),
        circuit.or(is_by_zero, is_remainder_small),
        !circuit.less(dividend, remainder, false),
        !circuit.and(fits_once, is_quotient_zero),
        circuit.or(is_by_few, !exceeds_half),
    ];
    // All bits of `quotient * divisor + remainder == dividend` if the product is there, or else the lowest.
    let low = EXACT_LOW_BITS.min(width);
    let mut total = product
        .map_or_else(|| circuit.multiply(&quotient[..low], &divisor[..low]), <[Edge]>::to_vec);
    circuit.accumulate(&mut total, remainder, false);
    lemmas.push(circuit.equal(&total, &dividend[..total.len()]));
    lemmas
}
