//! Statements, and the blocks and labels that give them their structure.

use invar_base::Int;
use invar_ir::{Span, UnknownEffect};
use lang_c::ast::{
    self, AsmStatement, BlockItem, Expression, ForInitializer, ForStatement, IfStatement, Label,
    SwitchStatement,
};
use lang_c::span::Node;

use super::{Scope, Typer};
use crate::module::Outcome;
use crate::syntax::{mended, written_name};
use crate::tree::{
    Block, BlockId, LabelId, Loop, Position, Statement, StatementKind, Switch, Term, TermKind,
};
use crate::types::Type;

/// A `switch` whose body is being typed.
pub struct OpenSwitch {
    ty: Type,
    from: Position,
    cases: Vec<(Int, Int, LabelId, Span)>,
    default: Option<LabelId>,
}

impl Typer<'_, '_> {
    pub(super) fn in_block<T>(
        &mut self,
        fill: impl FnOnce(&mut Self, &mut Vec<Statement>) -> Outcome<T>,
    ) -> Outcome<(Block, T)> {
        let outer = self.context.block;
        let mut block = Block { id: self.open_block(), statements: Vec::new() };
        self.scopes.push(Scope::default());
        let result = fill(self, &mut block.statements)?;
        if !self.innermost().names.is_empty() {
            self.try_predicates();
        }
        self.scopes.pop();
        self.context.block = outer;
        Ok((block, result))
    }

    /// `end` is the offset past the closing brace.
    pub(super) fn block_items(
        &mut self,
        items: &[Node<BlockItem>],
        end: usize,
        out: &mut Vec<Statement>,
    ) -> Outcome<()> {
        for item in items {
            self.annotate(item.span.start, out)?;
            let known = self.innermost().counts();
            match &item.node {
                BlockItem::Declaration(declaration) => {
                    self.declaration(declaration, out)?;
                    self.refuse_waiting()?;
                }
                BlockItem::StaticAssert(assertion) => self.static_assertion(assertion)?,
                BlockItem::Statement(statement) => self.statement(statement, out)?,
            }
            if self.is_ghost(item) {
                self.innermost().make_ghosts(known);
            }
        }
        self.annotate(end.saturating_sub(1), out)?;
        self.refuse_waiting()
    }

    /// Every statement inside another is a block of its own.
    fn block(&mut self, node: &Node<ast::Statement>) -> Outcome<Block> {
        let (block, ()) = self.in_block(|typer, out| match &node.node {
            ast::Statement::Compound(items) => typer.block_items(items, node.span.end, out),
            _ => typer.check_ghost_body(node).and_then(|()| typer.statement(node, out)),
        })?;
        Ok(block)
    }

    fn statement(
        &mut self,
        mut node: &Node<ast::Statement>,
        out: &mut Vec<Statement>,
    ) -> Outcome<()> {
        while let ast::Statement::Labeled(labeled) = &node.node {
            out.push(self.label(&labeled.node.label)?);
            node = &labeled.node.statement;
        }
        self.annotate(node.span.start, out)?;
        if self.waiting.contract.is_empty() {
            return self.bare_statement(node, out);
        }
        let after = self.statement_contract(out)?;
        self.bare_statement(node, out)?;
        out.extend(after);
        Ok(())
    }

    fn bare_statement(
        &mut self,
        node: &Node<ast::Statement>,
        out: &mut Vec<Statement>,
    ) -> Outcome<()> {
        if !matches!(
            node.node,
            ast::Statement::While(_) | ast::Statement::DoWhile(_) | ast::Statement::For(_)
        ) {
            self.refuse_loop_clauses()?;
        }
        let mut span = self.at(node);
        let kind = match &node.node {
            ast::Statement::Labeled(_) | ast::Statement::Expression(None) => return Ok(()),
            ast::Statement::Compound(_) => StatementKind::Block(self.block(node)?),
            ast::Statement::Expression(Some(expression)) => {
                self.expression_statement(expression, span)?
            }
            ast::Statement::If(choice) => self.if_chain(&choice.node)?,
            ast::Statement::Switch(switch) => self.switch(&switch.node)?,
            ast::Statement::While(repetition) => {
                span = self.header(node, &repetition.node.statement);
                self.repetition(
                    Some(&repetition.node.expression),
                    None,
                    &repetition.node.statement,
                    true,
                )?
            }
            ast::Statement::DoWhile(repetition) => {
                span = self.header(node, &repetition.node.statement);
                self.repetition(
                    Some(&repetition.node.expression),
                    None,
                    &repetition.node.statement,
                    false,
                )?
            }
            ast::Statement::For(repetition) => {
                self.for_loop(&repetition.node, self.header(node, &repetition.node.statement))?
            }
            ast::Statement::Goto(name) => {
                StatementKind::Goto(self.jump_to(&name.node.name, self.at(name)))
            }
            ast::Statement::Continue if self.context.loop_depth == 0 => {
                return Err(self.error(span, "`continue` is not inside a loop"));
            }
            ast::Statement::Break
                if self.context.loop_depth == 0 && self.context.switches.is_empty() =>
            {
                return Err(self.error(span, "`break` is not inside a loop or a `switch`"));
            }
            ast::Statement::Continue => StatementKind::Continue,
            ast::Statement::Break => StatementKind::Break,
            ast::Statement::Return(value) => self.return_statement(value.as_deref())?,
            ast::Statement::Asm(assembly) => {
                StatementKind::Expression(self.assembly(&assembly.node, span)?)
            }
        };
        out.push(Statement { kind, span });
        Ok(())
    }

    /// A loop up to its body.
    fn header(&self, whole: &Node<ast::Statement>, body: &Node<ast::Statement>) -> Span {
        self.unit.span(lang_c::span::Span::span(whole.span.start, body.span.start))
    }

    fn expression_statement(
        &mut self,
        node: &Node<Expression>,
        span: Span,
    ) -> Outcome<StatementKind> {
        if let Expression::Call(call) = &node.node
            && let Expression::Identifier(callee) = &call.node.callee.node
        {
            match (&*callee.node.name, &call.node.arguments[..]) {
                (mended::COMPUTED_GOTO, [target]) => {
                    let target = self.scalar_value(target)?;
                    return Ok(StatementKind::ComputedGoto(
                        self.convert(target, self.types().size_t),
                    ));
                }
                (mended::ASSEMBLY_GOTO, labels) => return self.assembly_goto(labels, span),
                _ => {}
            }
        }
        Ok(StatementKind::Expression(self.value(node)?))
    }

    fn return_statement(&mut self, value: Option<&Node<Expression>>) -> Outcome<StatementKind> {
        let result =
            self.context.function.as_ref().map_or(self.types().void, |function| function.1);
        self.context.has_bare_return |= value.is_none();
        Ok(StatementKind::Return(match value.map(|value| self.value(value)).transpose()? {
            Some(value) if !self.types().is_void(result) => {
                Some(self.assigned(value, result, &|| "the result".into())?)
            }
            other => other,
        }))
    }

    fn if_chain(&mut self, mut choice: &IfStatement) -> Outcome<StatementKind> {
        let mut arms = Vec::new();
        loop {
            arms.push((self.scalar_value(&choice.condition)?, self.block(&choice.then_statement)?));
            let next_annotation = self.unit.annotations.get(self.waiting.taken);
            match choice.else_statement.as_deref() {
                Some(Node { node: ast::Statement::If(next), span })
                    if next_annotation.is_none_or(|it| it.offset > span.start) =>
                {
                    choice = &next.node;
                }
                otherwise => {
                    return Ok(StatementKind::If(
                        arms,
                        otherwise.map(|last| self.block(last)).transpose()?,
                    ));
                }
            }
        }
    }

    fn for_loop(&mut self, node: &ForStatement, header: Span) -> Outcome<StatementKind> {
        let (block, ()) = self.in_block(|typer, out| {
            match &node.initializer.node {
                ForInitializer::Empty => {}
                ForInitializer::StaticAssert(assertion) => typer.static_assertion(assertion)?,
                ForInitializer::Declaration(declaration) => typer.declaration(declaration, out)?,
                ForInitializer::Expression(expression) => {
                    let term = typer.value(expression)?;
                    out.push(Statement { span: term.span, kind: StatementKind::Expression(term) });
                }
            }
            let kind = typer.repetition(
                node.condition.as_deref(),
                node.step.as_deref(),
                &node.statement,
                true,
            )?;
            out.push(Statement { kind, span: header });
            Ok(())
        })?;
        Ok(StatementKind::Block(block))
    }

    fn repetition(
        &mut self,
        condition: Option<&Node<Expression>>,
        step: Option<&Node<Expression>>,
        body: &Node<ast::Statement>,
        tests_first: bool,
    ) -> Outcome<StatementKind> {
        let test = |typer: &mut Self, now: bool| {
            condition.filter(|_| now).map(|it| typer.scalar_value(it)).transpose()
        };
        let outer_start = self.context.loop_start.replace(self.position().next_local);
        let contract = self.loop_contract()?;
        let before = test(self, tests_first)?;
        let step = step.map(|step| self.value(step)).transpose()?;
        self.context.loop_depth += 1;
        let body = self.block(body)?;
        self.context.loop_depth -= 1;
        self.context.loop_start = outer_start;
        let condition = before.or(test(self, !tests_first)?);
        Ok(StatementKind::Loop(Box::new(Loop { condition, step, body, tests_first, contract })))
    }

    fn switch(&mut self, node: &SwitchStatement) -> Outcome<StatementKind> {
        let value = self.value(&node.expression)?;
        if !self.types().is_integer(value.ty) {
            let message = format!(
                "`switch` needs an integer, but this has the type `{}`",
                self.spell(value.ty)
            );
            return Err(self.error(value.span, message));
        }
        let value = self.promote(value);
        self.context.switches.push(OpenSwitch {
            ty: value.ty,
            from: self.position(),
            cases: Vec::new(),
            default: None,
        });
        let body = self.block(&node.statement)?;
        let OpenSwitch { mut cases, default, .. } =
            self.context.switches.pop().expect("it was just pushed");
        cases.sort_by(|left, right| left.0.cmp(&right.0));
        if let Some(pair) = cases.windows(2).find(|pair| pair[1].0 <= pair[0].1) {
            let message = format!("this `switch` already has a case for {}", pair[1].0);
            return Err(self.error(pair[0].3.max(pair[1].3), message));
        }
        let cases =
            cases.into_iter().map(|(least, greatest, label, _)| (least, greatest, label)).collect();
        Ok(StatementKind::Switch(Box::new(Switch { value, cases, default, body })))
    }

    pub(super) fn label_named(&mut self, name: &str, span: Span) -> LabelId {
        let labels = &mut self.context.declarations.labels;
        self.context.labels.entry(name.into()).or_insert_with(|| (labels.push(None), span)).0
    }

    fn jump_to(&mut self, name: &str, span: Span) -> LabelId {
        let label = self.label_named(name, span);
        self.context.jumps.push((self.position(), label, span));
        label
    }

    fn label(&mut self, node: &Node<Label>) -> Outcome<Statement> {
        let (span, position) = (self.at(node), self.position());
        let (label, outside) = match &node.node {
            Label::Identifier(name) => (self.label_named(&name.node.name, span), None),
            other => {
                let (label, from) = self.case(other, span)?;
                self.context.jumps.push((from, label, span));
                (label, Some(from.block))
            }
        };
        if !self.module.ghosts.is_empty() {
            self.context.label_spans.push((label, span));
        }
        let declarations = &mut self.context.declarations;
        let is_repeated = declarations.labels[label].replace(position).is_some();
        let mut next: Option<BlockId> = Some(position.block);
        while let Some(id) = next.filter(|_| next != outside) {
            let block = &mut declarations.blocks[id];
            block.has_labels = true;
            if outside.is_none() {
                block.first_repeatable.get_or_insert(position.next_local);
            }
            next = block.parent;
        }
        if let (true, Label::Identifier(name)) = (is_repeated, &node.node) {
            return Err(self.error(
                span,
                format!("there is already a label `{}`", written_name(&name.node.name)),
            ));
        }
        Ok(Statement { kind: StatementKind::Label(label), span })
    }

    /// A `case` or `default`, and where its `switch` is.
    fn case(&mut self, node: &Label, span: Span) -> Outcome<(LabelId, Position)> {
        let Some(&OpenSwitch { ty, from, .. }) = self.context.switches.last() else {
            return Err(self.error(span, "this label is not inside a `switch`"));
        };
        let scalar = self.types().scalar(ty).expect("a switch is on an integer");
        let mut bound =
            |node| self.integer_constant(node, "a case").map(|value| scalar.wrap(value));
        let range = match node {
            Label::Case(value) => Some(bound(value).map(|value| (value.clone(), value))?),
            Label::CaseRange(range) => Some((bound(&range.node.low)?, bound(&range.node.high)?)),
            _ => None,
        };
        let label = self.context.declarations.labels.push(None);
        let switch = self.context.switches.last_mut().expect("it was just seen");
        match range {
            Some((least, greatest)) if least <= greatest => {
                switch.cases.push((least, greatest, label, span))
            }
            None if switch.default.replace(label).is_some() => {
                return Err(self.error(span, "this `switch` already has a `default`"));
            }
            _ => {}
        }
        Ok((label, from))
    }

    fn unknown_assembly(&self, operands: Vec<Term>, ty: Type, span: Span) -> Term {
        let reason = "Invar cannot model inline assembly".into();
        Term::new(
            TermKind::Unsupported { reason, effect: UnknownEffect::Memory, operands },
            ty,
            span,
        )
    }

    /// Assembly with no instructions is a barrier to the compiler, and does nothing.
    fn assembly(&mut self, node: &AsmStatement, span: Span) -> Outcome<Term> {
        let void = self.types().void;
        let (template, outputs, inputs) = match node {
            AsmStatement::GnuBasic(template) => (template, &[][..], &[][..]),
            AsmStatement::GnuExtended(it) => (&it.template, &it.outputs[..], &it.inputs[..]),
        };
        let is_empty = template.node.iter().all(|piece| piece.trim_matches(['"', ' ']).is_empty())
            && outputs.iter().all(|output| output.node.constraints.node.concat().contains('+'));
        let mut steps = Vec::new();
        for input in inputs {
            let operand = self.expression(&input.node.variable_name)?;
            let is_in_place =
                operand.is_lvalue() && input.node.constraints.node.concat().contains('m');
            steps.push(if is_in_place {
                self.address_of(operand, span)?
            } else {
                self.rvalue(operand)
            });
        }
        if !is_empty {
            steps = vec![self.unknown_assembly(steps, void, span)];
        }
        for output in outputs {
            let target = self.expression(&output.node.variable_name)?;
            let ty = target.ty.unqualified();
            if is_empty || !target.is_lvalue() || self.types().scalar(ty).is_none() {
                steps.push(self.rvalue(target));
            } else {
                let value = Box::new(self.unknown_assembly(Vec::new(), ty, span));
                steps.push(Term::new(
                    TermKind::Assign { target: Box::new(target), value },
                    ty,
                    span,
                ));
            }
        }
        Ok(Term::new(TermKind::Sequence(steps), void, span))
    }

    fn assembly_goto(&mut self, labels: &[Node<Expression>], span: Span) -> Outcome<StatementKind> {
        let mut cases = Vec::new();
        for (position, label) in labels.iter().enumerate() {
            if let Expression::Identifier(name) = &label.node {
                cases.push((position.into(), position.into(), self.jump_to(&name.node.name, span)));
            }
        }
        let (body, ()) = self.in_block(|_, _| Ok(()))?;
        let value = self.unknown_assembly(Vec::new(), self.types().int, span);
        Ok(StatementKind::Switch(Box::new(Switch { value, cases, default: None, body })))
    }
}
