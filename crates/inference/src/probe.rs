//! Asks about the ways in which a function returns, as a program with one check.

use invar_ir::*;

/// The program with one entry, which fails a new check once the function has returned. A run that
/// does so meets the written precondition and every necessary one, so they can hold together.
pub fn good_run_probe(original: &Program, subject: FunctionId) -> (Program, CheckId) {
    probe(original, subject, &|exprs, _| exprs.int(Scalar::BOOL, 0))
}

/// `claim` is given the arguments, and then the result if the call keeps it.
pub fn probe(
    original: &Program,
    subject: FunctionId,
    claim: &dyn Fn(&mut Exprs, &[ExprId]) -> ExprId,
) -> (Program, CheckId) {
    let (mut program, span) = (original.clone(), original.functions[subject].span);
    let (kind, duty) = (CheckKind::Assertion, Duty::Plain);
    let check = program.checks.push(Check {
        kind,
        function: subject,
        span,
        extent: span,
        claim: String::new(),
        duty,
    });
    let failure = program.failures.push(Failure::Plain(String::new()));
    let entry = original.entries.iter().find(|entry| entry.subject == subject);
    let start = entry.map_or_else(|| any_call(&mut program, subject), |entry| entry.start);
    let is_call = |it: &Statement| matches!(*it, Statement::Call { callee, .. } if callee == Callee::Direct(subject));
    for node in &mut program.functions[start].nodes {
        if let Some(at) = node.statements.iter().position(is_call) {
            let (mut values, exprs) = (node.statements[at].operands(), &mut program.exprs);
            let result = node.statements[at].target();
            values.extend(result.map(|it| exprs.add(program.variables[it].ty, ExprKind::Var(it))));
            let holds = claim(exprs, &values);
            node.statements.insert(at + 1, Statement::Check { check, holds, failure });
        }
    }
    program.entries = vec![Entry { start, subject }].into();
    (program, check)
}

/// A start function for one that is no entry.
fn any_call(program: &mut Program, subject: FunctionId) -> FunctionId {
    let (id, callee) = (program.functions.next_idx(), &program.functions[subject]);
    let (span, scope) = (callee.span, callee.nodes[Function::ENTRY].scope);
    let (mut locals, mut statements, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
    for (position, &parameter) in (0..).zip(&callee.parameters) {
        let (ty, source) = (program.variables[parameter].ty, InputSource::Parameter(position));
        let local = program.variables.push(Variable {
            ty,
            storage: VariableStorage::Local(id),
            declaration: None,
        });
        let input =
            program.inputs.push(InputSite { ty, range: None, source, name: String::new(), span });
        locals.push(local);
        statements.push(Statement::Input(local, input));
        arguments.push(program.exprs.add(ty, ExprKind::Var(local)));
    }
    statements.push(Statement::Call {
        result: None,
        callee: Callee::Direct(subject),
        arguments,
        span,
    });
    let nodes =
        vec![Node { statements, exit: Exit::Return(None), role: Role::Hidden, span, scope }].into();
    let start = Function::new(format!("start of {}", callee.name), Origin::Generated, span, None);
    program.functions.push(Function { locals, nodes, ..start })
}
