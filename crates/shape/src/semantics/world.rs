//! What all passes over one program share: its constants, and the state in which it starts.

use std::cell::OnceCell;
use std::rc::Rc;

use invar_base::IndexVec;
use invar_ir::*;

use super::Evaluator;
use crate::heap::{Base, Beyond, Block, NOW, Node as HeapNode, Root, State, Storage, Value};

/// A longer run of initial bytes is only known to be written.
const LONGEST_TEXT: usize = 256;

pub struct World<'a> {
    pub program: &'a Program,
    /// The contents of each object that is a [`Base::Constant`].
    constants: IndexVec<ObjectId, Option<Block>>,
    /// The heaps that each entry's precondition allows, once a pass has asked for them.
    pub(crate) given: IndexVec<EntryId, OnceCell<Result<Vec<State>, Beyond>>>,
}

impl<'a> World<'a> {
    pub fn new(program: &'a Program) -> Self {
        let constant = |(id, object): (ObjectId, &Object)| {
            let ObjectStorage::Static { read_only: true, initial, .. } = &object.storage else {
                return None;
            };
            let is_text = initial.iter().all(|part| matches!(part, Initial::Bytes { .. }));
            let mut block = zeroed(id, object).filter(|_| is_text)?;
            initial.iter().for_each(|part| write_text(&mut block, part));
            Some(Block { is_read_only: true, ..block })
        };
        let constants = program.objects.iter_enumerated().map(constant).collect();
        Self {
            program,
            constants,
            given: program.entries.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    pub fn constant(&self, object: ObjectId) -> Option<&Block> {
        self.constants[object].as_ref()
    }

    pub fn pointer_bytes(&self) -> u8 {
        self.program.data_model.pointer_bytes()
    }

    /// Adds the globals and static objects, as each entry finds them.
    pub fn start(&self, given: State) -> State {
        let (program, mut evaluator) = (self.program, Evaluator::new(self, given));
        let objects =
            || program.objects.iter_enumerated().filter(|it| self.constants[it.0].is_none());
        for (id, object) in objects() {
            let Some(block) = zeroed(id, object) else { continue };
            let base = evaluator.state.graph.add(HeapNode::Block(Rc::new(block)));
            evaluator.state.set(Root::Object(id), Value::start_of(base));
        }
        for (id, object) in objects() {
            let ObjectStorage::Static { read_only, initial, .. } = &object.storage else {
                continue;
            };
            let base = evaluator.state.get(Root::Object(id)).base().unwrap_or(Base::Null);
            for part in initial {
                match *part {
                    Initial::Value { offset, access, value } => {
                        let value = evaluator.value(value).unwrap_or(Value::Any);
                        evaluator.put(base, offset, access, value);
                    }
                    _ => evaluator
                        .state
                        .graph
                        .block_mut(base)
                        .into_iter()
                        .for_each(|it| write_text(it, part)),
                }
            }
            evaluator
                .state
                .graph
                .block_mut(base)
                .into_iter()
                .for_each(|it| it.is_read_only = *read_only);
        }
        for (id, variable) in program.variables.iter_enumerated() {
            if let VariableStorage::Global { initial } = variable.storage {
                let value = evaluator.value(initial).unwrap_or(Value::Any);
                evaluator.state.set(Root::Variable(id), value);
            }
        }
        evaluator.state
    }
}

fn zeroed(id: ObjectId, object: &Object) -> Option<Block> {
    let ObjectStorage::Static { size, .. } = object.storage else { return None };
    let mut block = Block::new(Storage::Object(id), Some(object.c_type), size.into());
    if size > 0 {
        block.write(NOW, 0, size.min(crate::heap::END), Value::ZERO);
    }
    Some(block)
}

fn write_text(block: &mut Block, part: &Initial) {
    let Initial::Bytes { offset, bytes } = part else { return };
    if bytes.len() > LONGEST_TEXT {
        return block.write(NOW, *offset, bytes.len() as u64, Value::Any);
    }
    for (at, &byte) in (*offset..).zip(bytes) {
        block.write(NOW, at, 1, Value::Int(u64::from(byte).into()));
    }
}
