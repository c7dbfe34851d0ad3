//! The statements that only change the state, and the end of a call.

use std::rc::Rc;

use invar_ir::*;
use invar_lattices::Interval;

use super::memory::{Extent, WILD};
use super::typing::is_record_of;
use super::{Evaluated, Evaluator};
use crate::heap::{Block, Node, Pointer, Root, Sites, State, Storage, Value};
use crate::numbers::Number;

impl State {
    fn end(&mut self, root: Root) {
        let block = self.get(root).base().and_then(|base| self.graph.block_mut(base));
        block.into_iter().for_each(Block::end);
        self.set(root, Value::Unwritten);
    }

    /// Ends the variables and the blocks of a function's call.
    pub fn leave(&mut self, program: &Program, function: FunctionId) {
        let is_own = |root: &Root| match *root {
            Root::Object(object) => match program.objects[object].storage {
                ObjectStorage::Local(owner) => owner == function,
                ObjectStorage::Static { .. } => false,
            },
            Root::Alloca(owner, _) => owner == function,
            _ => false,
        };
        let blocks: Vec<Root> = self.roots.iter().map(|entry| entry.0).filter(is_own).collect();
        blocks.into_iter().for_each(|root| self.end(root));
        let own = VariableStorage::Local(function);
        self.roots.retain(
            |it| !matches!(it.0, Root::Variable(it) if program.variables[it].storage == own),
        );
    }

    fn create(&mut self, storage: Storage, c_type: Option<TypeId>, size: Number) -> Value {
        Value::start_of(self.graph.add(Node::Block(Rc::new(Block::new(storage, c_type, size)))))
    }
}

impl Evaluator<'_> {
    /// Runs a statement of `function`. Calls, marks, checks and assumptions are the iterator's.
    pub fn execute(&mut self, function: FunctionId, statement: &Statement) -> Evaluated<()> {
        let program = self.world.program;
        match *statement {
            Statement::Assign(variable, value) => {
                let value = self.opened(value)?;
                self.state.assign(program, variable, value);
            }
            Statement::Unset(variable) => {
                self.state.set(Root::Variable(variable), Value::Unwritten)
            }
            Statement::Input(variable, input) => {
                let site = &program.inputs[input];
                let range =
                    site.range.as_ref().map_or(Interval::of_type(site.ty), |(least, greatest)| {
                        Interval::new(
                            Interval::of_int(least).low(),
                            Interval::of_int(greatest).high(),
                        )
                    });
                let number = site.ty.is_integer().then(|| self.state.graph.facts.fresh(range));
                self.state.set(Root::Variable(variable), number.map_or(Value::Any, Value::Int));
            }
            Statement::Store { address, access, value } => self.store(address, access, value)?,
            Statement::Copy { to, from, length } => self.copy(to, from, length)?,
            Statement::Fill { to, byte, length } => self.fill(to, byte, length)?,
            Statement::Havoc { to, length, .. } => {
                let length = length.map(|length| self.number(length)).transpose()?;
                let extent = self.extent(to, length)?.ok_or(WILD)?;
                self.write(extent, Value::Any);
            }
            Statement::Enter { object, size } => {
                let size = self.number(size)?;
                self.state.end(Root::Object(object));
                let c_type = Some(program.objects[object].c_type);
                let start = self.state.create(Storage::Object(object), c_type, size);
                self.state.set(Root::Object(object), start);
            }
            Statement::Leave(object) => self.state.end(Root::Object(object)),
            Statement::Seal(pointer) => {
                let base = self.opened_pointer(pointer)?.ok_or(WILD)?.base;
                self.state.graph.block_mut(base).into_iter().for_each(|it| it.is_read_only = true);
            }
            Statement::Allocate { result, size, site } => {
                self.allocate(function, result, size, site)?
            }
            Statement::Free(pointer) => self.free(pointer)?,
            Statement::Print(ref print) => self.print(print)?,
            Statement::Call { .. }
            | Statement::Mark(_)
            | Statement::Assume(_)
            | Statement::Check { .. }
            | Statement::Unsupported { .. } => {}
        }
        Ok(())
    }

    fn allocate(
        &mut self,
        function: FunctionId,
        result: VarId,
        size: ExprId,
        site: AllocationId,
    ) -> Evaluated<()> {
        let (program, size) = (self.world.program, self.number(size)?);
        let size = self.state.graph.facts.resolve(&size);
        let AllocationSite { lifetime, element, .. } = program.allocations[site];
        let c_type = element.filter(|&element| is_record_of(program, element, &size));
        let storage =
            if lifetime == Lifetime::Call { Storage::Call } else { Storage::Heap(Sites::of(site)) };
        let start = self.state.create(storage, c_type, size);
        if lifetime == Lifetime::Call {
            let earlier = self
                .state
                .roots
                .iter()
                .filter(|it| matches!(it.0, Root::Alloca(it, _) if it == function));
            self.state.set(Root::Alloca(function, earlier.count() as u32), start.clone());
        }
        self.state.set(Root::Variable(result), start);
        Ok(())
    }

    fn free(&mut self, pointer: ExprId) -> Evaluated<()> {
        let Pointer { base, offset } = self.opened_pointer(pointer)?.ok_or(WILD)?;
        let offset = self.state.graph.facts.range(&offset);
        if let Some(block) =
            self.state.graph.block_mut(base).filter(|it| it.is_heap() && offset.contains(0))
        {
            offset.hull().as_point().ok_or(WILD)?;
            block.end();
        }
        Ok(())
    }

    fn print(&mut self, print: &Print) -> Evaluated<()> {
        if let Sink::Memory { to, capacity } = print.sink {
            // The text may be shorter than the capacity, and fit where that would not.
            let capacity = self.number(capacity)?;
            let most = self.state.graph.facts.interval(&capacity).high().max(0);
            let length = self.state.graph.facts.fresh(Interval::new(0, most));
            if let Extent::Exactly(base, start, end) | Extent::Within(base, start, end) =
                self.extent(to, Some(length))?.ok_or(WILD)?
            {
                self.write(Extent::Within(base, start, end), Value::Any);
            }
        }
        if let Some(length) = print.length {
            let number = self.any(Scalar::signed(32));
            self.state.set(Root::Variable(length), Value::Int(number));
        }
        Ok(())
    }
}
