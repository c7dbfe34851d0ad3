//! Sums of multiples of expressions, which are exact or else right modulo a power of two.

use invar_base::Int;
use invar_base::int_ops::Abs;
use invar_ir::*;

use crate::fold::Folder;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Linear {
    /// No *atom* comes twice, and none has the coefficient 0.
    pub terms: Vec<(ExprId, Int)>,
    pub constant: Int,
    /// How many low bits are right, unless all are.
    pub bits: Option<u8>,
}

pub fn width(ty: Scalar) -> Option<u8> {
    if let Scalar::Int { bits, .. } = ty { Some(bits) } else { None }
}

impl Linear {
    pub fn constant(constant: impl Into<Int>) -> Self {
        Self { constant: constant.into(), ..Self::default() }
    }

    pub fn atom(atom: ExprId) -> Self {
        Self { terms: vec![(atom, Int::ONE)], ..Self::default() }
    }

    pub fn as_constant(&self) -> Option<&Int> {
        self.terms.is_empty().then_some(&self.constant)
    }

    /// `self + factor * other`.
    pub fn plus(mut self, factor: impl Into<Int>, other: &Self) -> Self {
        let factor = factor.into();
        for (atom, coefficient) in &other.terms {
            match self.terms.iter_mut().find(|term| term.0 == *atom) {
                Some(term) => term.1 += &factor * coefficient,
                None => self.terms.push((*atom, &factor * coefficient)),
            }
        }
        self.constant += factor * &other.constant;
        self.modulo(other.bits)
    }

    pub fn offset(self, constant: impl Into<Int>) -> Self {
        self.plus(constant, &Self::constant(1))
    }

    /// With no more than so many bits right. Each number is the one nearest to 0 that will do.
    pub fn modulo(mut self, bits: Option<u8>) -> Self {
        self.bits = self.bits.into_iter().chain(bits).min();
        if let Some(bits) = self.bits {
            let numbers = self.terms.iter_mut().map(|term| &mut term.1).chain([&mut self.constant]);
            numbers.for_each(|number| *number = Scalar::signed(bits).wrap(std::mem::take(number)));
        }
        self.terms.retain(|term| !term.1.is_zero());
        self
    }

    /// Whether it tells a value of this type.
    pub fn determines(&self, ty: Scalar) -> bool {
        self.bits.is_none_or(|bits| width(ty).is_some_and(|width| width <= bits))
    }

    /// The least and greatest value of the sum, by the types of its atoms.
    pub fn range(&self, exprs: &Exprs) -> Option<(Int, Int)> {
        let mut sum = (self.constant.clone(), self.constant.clone());
        for (atom, coefficient) in &self.terms {
            let (least, greatest) = exprs[*atom].ty.range()?;
            let (a, b) = (least * coefficient, greatest * coefficient);
            sum = if a <= b { (sum.0 + a, sum.1 + b) } else { (sum.0 + b, sum.1 + a) };
        }
        Some(sum)
    }

    /// No part of the sum is farther from 0.
    pub fn magnitude(&self, exprs: &Exprs) -> Option<Int> {
        self.terms.iter().try_fold(self.constant.clone().abs(), |sum, (atom, coefficient)| {
            Some(sum + (coefficient.clone().abs() << usize::from(width(exprs[*atom].ty)?)))
        })
    }

    /// The part with positive numbers, and the negation of the rest, each computed in `ty`.
    fn halves(&self, folder: &mut Folder, ty: Scalar) -> [ExprId; 2] {
        let mut halves = [folder.program.exprs.int(ty, 0); 2];
        let one = folder.program.exprs.int(ty, 1);
        for (atom, number) in self.terms.iter().chain([&(one, self.constant.clone())]) {
            let factor = folder.program.exprs.int(ty, ty.wrap(number.clone().abs()));
            let atom = folder.make(ty, ExprKind::Convert(*atom));
            let term = folder.make(ty, ExprKind::Binary(BinaryOp::Multiply, factor, atom));
            let half = &mut halves[usize::from(*number < Int::ZERO)];
            *half = folder.make(ty, ExprKind::Binary(BinaryOp::Add, *half, term));
        }
        halves
    }

    /// Computes it in a type that is unsigned, or else holds its [`Linear::magnitude`].
    pub fn build(&self, folder: &mut Folder, ty: Scalar) -> ExprId {
        let [positive, negative] = self.halves(folder, ty);
        folder.make(ty, ExprKind::Binary(BinaryOp::Subtract, positive, negative))
    }

    /// The condition that it is not negative, computed in a type that holds its magnitude.
    pub fn is_natural(&self, folder: &mut Folder, ty: Scalar) -> ExprId {
        let (op, [positive, negative]) = match self.constant == Int::NEG_ONE {
            true => (Comparison::Less, self.clone().offset(1).halves(folder, ty)),
            false => (Comparison::LessOrEqual, self.halves(folder, ty)),
        };
        folder.make(Scalar::BOOL, ExprKind::Compare(op, negative, positive))
    }
}
