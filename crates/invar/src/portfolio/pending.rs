//! Stands in for the crates that are not linked yet.
pub struct Context<'a>(&'a invar_ir::Program);
impl<'a> Context<'a> {
    pub fn new(program: &'a invar_ir::Program) -> Self {
        Self(program)
    }
    pub fn share_analysis(&self, _: std::rc::Rc<invar_ir::Proof>) {}
    pub async fn outline(&self, _: &invar_base::Fuel) -> usize {
        self.0.checks.len()
    }
}
#[allow(dead_code)]
#[derive(Clone, Copy, PartialEq)]
pub enum Judgement {
    Certified,
    Unaffordable,
    Inexpressible,
    Refuted,
}
pub async fn certify<T>(
    _: &invar_ir::Program,
    _: T,
    _: &invar_ir::Proof,
    _: &[invar_ir::CheckId],
    _: &[invar_ir::CheckId],
    _: u64,
    _: &invar_base::Fuel,
) -> Vec<(invar_ir::CheckId, Judgement)> {
    Vec::new()
}
