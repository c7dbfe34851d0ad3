//! What the engines share about one program.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use invar_base::Fuel;
use invar_encode::{Outline, Theory};
use invar_ir::{Function, FunctionId, NodeId, Program, Proof, Route};
use invar_smt::terms::{TermId, Terms};

pub struct Context<'a> {
    pub program: &'a Program,
    outline: OnceCell<Rc<Outline>>,
    analyses: RefCell<Vec<Rc<Proof>>>,
    invariants: RefCell<Vec<Rc<Invariants>>>,
}

/// Formulas over the encoding's vocabulary that an engine has shown to be inductive together.
/// [`invar_encode::Encoder::import`] brings one into another arena.
pub struct Invariants {
    pub theory: Theory,
    pub terms: Terms,
    pub formulas: Vec<(Route, TermId)>,
}

impl<'a> Context<'a> {
    pub fn new(program: &'a Program) -> Self {
        let (outline, analyses, invariants) = Default::default();
        Self { program, outline, analyses, invariants }
    }

    /// Whoever asks before it is there pays for it.
    pub async fn outline(&self, fuel: &Fuel) -> Rc<Outline> {
        if let Some(outline) = self.outline.get() {
            return Rc::clone(outline);
        }
        let outline = Outline::new(self.program, fuel).await;
        Rc::clone(self.outline.get_or_init(|| Rc::new(outline)))
    }

    pub fn share_analysis(&self, proof: Rc<Proof>) {
        self.analyses.borrow_mut().push(proof);
    }

    /// The abstract interpreter's proofs, oldest first.
    pub fn analyses(&self) -> Vec<Rc<Proof>> {
        self.analyses.borrow().clone()
    }

    /// How often a loop can come back to its head, or a function be inside itself, if the abstract
    /// interpreter has followed it to its end in every context.
    pub fn known_bound(&self, function: FunctionId, node: NodeId) -> Option<u32> {
        let bound = |proof: &Rc<Proof>| {
            let Proof::Analysed(proof) = &**proof else { return None };
            if node == Function::ENTRY {
                return proof.recursions.iter().find(|it| it.function == function)?.depth;
            }
            let here =
                proof.loops.iter().filter(|it| it.route.last() == Some(&(function, node, 0)));
            let ends = here.map(|facts| facts.cases.is_empty().then_some(facts.rounds));
            ends.reduce(|a, b| Some(a?.max(b?)))?
        };
        self.analyses.borrow().iter().filter_map(bound).min()
    }

    pub fn share(&self, invariants: Invariants) {
        self.invariants.borrow_mut().push(Rc::new(invariants));
    }

    /// Oldest first.
    pub fn invariants(&self) -> Vec<Rc<Invariants>> {
        self.invariants.borrow().clone()
    }
}
