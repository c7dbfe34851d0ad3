//! What static objects start with.

use std::rc::Rc;

use invar_ir::Span;
use lang_c::ast;
use lang_c::span::Node;

use super::Typer;
use crate::module::{Global, Image, Outcome, Piece};
use crate::tree::{Content, GlobalId, Initializer, Term, TermKind};
use crate::types::Type;

/// How many bytes one initialiser may set to zero again after it has written some of them.
const MOST_CLEARED: u64 = 1 << 26;

impl Typer<'_, '_> {
    pub(super) fn static_initializer(
        &mut self,
        ty: Type,
        node: &Node<ast::Initializer>,
        name: Span,
    ) -> Outcome<(Image, Type)> {
        let outer = std::mem::replace(&mut self.is_static_initializer, true);
        let (initializer, ty) = self.initializer(ty, node, name)?;
        self.is_static_initializer = outer;
        Ok((self.image(&initializer, name)?, ty))
    }

    pub(super) fn static_literal(
        &mut self,
        initializer: &Initializer,
        ty: Type,
        span: Span,
    ) -> Outcome<GlobalId> {
        let initial = Some(Rc::new(self.image(initializer, span)?));
        Ok(self.module.globals.push(Global {
            is_defined: true,
            initial,
            ..Global::new(None, ty, span, self.side)
        }))
    }

    fn image(&mut self, initializer: &Initializer, span: Span) -> Outcome<Image> {
        let (mut pieces, mut cleared) = (Vec::new(), 0);
        let (mut written_end, mut overflow) = (0, None);
        for part in &initializer.parts {
            let mut clear = |size: u64, pieces: &mut Vec<_>| {
                let size = size.min(u64::saturating_sub(written_end, part.offset));
                cleared += size;
                if size > 0 && cleared <= MOST_CLEARED {
                    pieces.push((part.offset, Piece::Bytes(vec![0; size as usize].into())));
                }
            };
            let size = match &part.content {
                Content::Zero(size) => {
                    clear(*size, &mut pieces);
                    continue;
                }
                Content::Bytes(bytes) => {
                    pieces.push((part.offset, Piece::Bytes(bytes.clone())));
                    bytes.len() as u64
                }
                Content::Value { term, first_bit } => {
                    let size = self.types().size(term.ty).unwrap_or(0);
                    if let Some(access) = self.types().access(term.ty, *first_bit) {
                        let mut evaluator = self.module.evaluator(true);
                        let value = evaluator.value(term);
                        overflow = overflow.or(evaluator.overflow);
                        pieces.push((
                            part.offset,
                            Piece::Value(access, value.ok_or_else(|| self.not_constant(term))?),
                        ));
                    } else {
                        clear(size, &mut pieces);
                        let source = self.constant_aggregate(term)?;
                        pieces.extend(
                            source
                                .pieces
                                .iter()
                                .map(|(offset, piece)| (part.offset + offset, piece.clone())),
                        );
                    }
                    size + 1
                }
            };
            written_end = written_end.max(part.offset + size);
        }
        if cleared > MOST_CLEARED || pieces.len() as u64 > MOST_CLEARED / 16 {
            return Err(self.error(span, "this initialiser is too large"));
        }
        Ok(Image { pieces, extent: initializer.extent, overflow })
    }

    fn constant_aggregate(&mut self, term: &Term) -> Outcome<Rc<Image>> {
        match &term.unconverted().kind {
            TermKind::Global(id)
                if self.module.globals[*id].name.is_none() || self.module.is_read_only(*id) =>
            {
                Ok(self.module.globals[*id].initial.clone().unwrap_or_default())
            }
            TermKind::Unsupported { reason, .. } if self.types().is_opaque(term.ty) => {
                self.module.obstacles.push((term.span, reason.clone()));
                Ok(Rc::default())
            }
            _ => Err(self.not_constant(term)),
        }
    }

    fn not_constant(&self, term: &Term) -> Box<invar_report::Diagnostic> {
        let message = format!(
            "`{}` is not a constant, so a global or `static` variable cannot start with it",
            self.excerpt(term)
        );
        self.error_with(term.span, message, "assign it inside a function")
    }
}
