//! Keeps in variables the scalars of each object whose address does not escape.
//!
//! Objects that are copied to one another are promoted together or not at all. An object has one
//! stream of unwritten values and each variable has its own, so an object stays in memory if two of
//! its scalars may be read unwritten, or one may be copied so. That is found on a trial.

use invar_base::{HashMap, IndexMap, IndexVec};
use invar_ir::*;
use invar_transform::{Refers, map_operands};

use crate::globals::localise;
use crate::inline::Renamer;
use crate::layout::{Field, bits, is_inside, overlap};
use crate::objects::{Objects, Stretch};
use crate::ssa::Ssa;
use crate::survey::can_hold;
use crate::work::{Work, contains, operands_at, visit_places};

/// Fields are passed along chains of copies that are no longer than this.
const MOST_SWEEPS: usize = 16;

/// The objects to promote, each with the variable for each field and whether that is read.
type Plan = IndexMap<ObjectId, Vec<(Field, VarId, bool)>>;

/// Gives both ends of each copy the fields that either has there.
fn share_fields(objects: &mut Objects, model: DataModel, watches_leaks: bool) {
    for sweep in 0..=MOST_SWEEPS {
        let mut has_changed = false;
        for &[to, from] in &objects.copies {
            for (here, there) in [(to, from), (from, to)] {
                for (field, is_read) in objects.usages[here.object].fields.clone() {
                    if is_inside(&field.bits(model), &here.bits()) {
                        let twin =
                            Field { offset: field.offset - here.offset + there.offset, ..field };
                        let is_read = is_read || watches_leaks && can_hold(field.access.ty, model);
                        let is_new = objects.usages[there.object].add(twin, is_read);
                        objects.usages[there.object].is_irregular |= is_new && sweep == MOST_SWEEPS;
                        has_changed |= is_new;
                    } else if overlap(&field.bits(model), &here.bits()) {
                        objects.usages[here.object].is_irregular = true;
                    }
                }
            }
        }
        if !has_changed {
            return;
        }
    }
}

fn size(program: &Program, objects: &Objects, id: ObjectId) -> Option<u64> {
    match program.objects[id].storage {
        ObjectStorage::Static { size, read_only, .. } => (!read_only).then_some(size),
        ObjectStorage::Local(_) => objects.usages[id].size,
    }
}

/// Whether variables can stand for an object, as far as its accesses tell.
fn is_regular(work: &mut Work, objects: &Objects, id: ObjectId) -> bool {
    let (program, usage) = (&mut work.derived.program, &objects.usages[id]);
    let Some(size) = size(program, objects, id) else { return false };
    if !usage.is_mentioned || usage.escapes || usage.is_irregular || work.survey.is_sealed[id] {
        return false;
    }
    let (model, is_named) = (program.data_model, program.objects[id].declaration.is_some());
    let is_static = matches!(program.objects[id].storage, ObjectStorage::Static { .. });
    usage.fields.iter().enumerate().all(|(index, &(field, _))| {
        let own = field.bits(model);
        // Only a declared variable counts as holding a block, or as a global of the user's.
        let needs_name = is_static || work.survey.watches_leaks && can_hold(field.access.ty, model);
        is_inside(&own, &bits(0, size))
            && usage.fields[..index].iter().all(|other| !overlap(&other.0.bits(model), &own))
            && (is_named || !needs_name)
            && (!is_static || field.initial(program, id).is_some())
    })
}

fn filling(exprs: &mut Exprs, field: Field, byte: u8) -> Option<ExprId> {
    field.decode(exprs, &[byte; 17][..field.access.bytes(DataModel::Lp64).into()])
}

/// Takes out each object that is copied to or from one that is out.
fn close_over_copies(objects: &Objects, is_chosen: &mut IndexVec<ObjectId, bool>) {
    let mut graph = vec![Vec::new(); is_chosen.len()];
    for [to, from] in &objects.copies {
        graph[to.object.index()].push(from.object.index());
        graph[from.object.index()].push(to.object.index());
    }
    let out = (0..graph.len()).filter(|&it| !is_chosen.raw[it] && !graph[it].is_empty());
    let groups = Components::new(&graph).search(out);
    groups.into_iter().flatten().for_each(|object| is_chosen.raw[object] = false);
}

fn choose(work: &mut Work, ssa: &Ssa, objects: &Objects) -> IndexVec<ObjectId, bool> {
    let mut is_chosen: IndexVec<ObjectId, bool> =
        objects.usages.indices().map(|id| is_regular(work, objects, id)).collect();
    if !is_chosen.raw.contains(&true) {
        return is_chosen;
    }
    let program = &mut work.derived.program;
    let model = program.data_model;
    for &(stretch, byte) in &objects.fills {
        let fields = objects.usages[stretch.object].fields.iter().map(|it| it.0);
        is_chosen[stretch.object] &=
            fields.filter(|it| overlap(&it.bits(model), &stretch.bits())).all(|field| {
                is_inside(&field.bits(model), &stretch.bits())
                    && filling(&mut program.exprs, field, byte).is_some()
            });
    }
    for stretch in objects.copies.iter().flatten().chain(objects.fills.iter().map(|fill| &fill.0)) {
        let size = size(program, objects, stretch.object).unwrap_or(0);
        is_chosen[stretch.object] &= is_inside(&stretch.bits(), &bits(0, size));
    }
    for point in 0..ssa.points() {
        for operand in ssa.evaluated(program, point) {
            visit_places(&program.exprs, operand, &mut |place| {
                if let Place::Object(object) = place
                    && is_chosen[object]
                    && let ObjectStorage::Local(_) = program.objects[object].storage
                {
                    is_chosen[object] = !ssa.may_be_dead(object, point);
                }
            });
        }
    }
    close_over_copies(objects, &mut is_chosen);
    is_chosen
}

/// Makes the variable for a field, named as C names that.
fn add_field(work: &mut Work, id: ObjectId, field: Field) -> VarId {
    let (program, ty) = (&mut work.derived.program, field.access.ty);
    let storage = match (field.initial(program, id), &program.objects[id].storage) {
        (_, &ObjectStorage::Local(function)) => VariableStorage::Local(function),
        (initial, _) => VariableStorage::Global { initial: initial.expect("it has been chosen") },
    };
    let Object { c_type, declaration, .. } = &program.objects[id];
    let is_it = |it: &SourceType, bit_field: Option<Access>| match it.shape {
        _ if field.access.first_bit.is_some() => bit_field == Some(field.access),
        Shape::Number(_) | Shape::Character | Shape::Pointer(_) => true,
        _ => false,
    };
    let declaration = declaration.clone().map(|whole| {
        let path = program.symbols.path(*c_type, field.offset, is_it);
        let (path, c_type) = path.unwrap_or_else(|| (format!("_{}", field.offset), *c_type));
        Declaration { name: whole.name + &path, c_type, span: whole.span }
    });
    let base = program.exprs.add(Scalar::Pointer, ExprKind::Object(id));
    let index = program.exprs.int(Scalar::signed(64), field.offset);
    let element = ExprKind::Element { base, index, stride: 1 };
    let address =
        if field.offset == 0 { base } else { program.exprs.add(Scalar::Pointer, element) };
    let meaning = program.exprs.add(ty, ExprKind::Load(address, field.access));
    let variable = work.add_variable(Variable { ty, storage, declaration });
    work.explain(Place::Variable(variable), meaning);
    variable
}

fn variable(plan: &Plan, (object, field): (ObjectId, Field)) -> Option<VarId> {
    plan.get(&object)?.iter().find(|it| it.0 == field).map(|it| it.1)
}

fn rewrite_expr(exprs: &mut Exprs, plan: &Plan, id: ExprId) -> ExprId {
    let Expr { ty, mut kind } = exprs[id].clone();
    let promoted = |address, access| variable(plan, Field::at(exprs, address, access)?);
    let read = match kind {
        ExprKind::Load(address, access) => promoted(address, access).map(ExprKind::Var),
        ExprKind::Loadable(address, access) => promoted(address, access).map(ExprKind::Written),
        _ => None,
    };
    match read {
        Some(read) => kind = read,
        None => map_operands(&mut kind, &mut |operand| rewrite_expr(exprs, plan, operand)),
    }
    if kind == exprs[id].kind { id } else { exprs.add(ty, kind) }
}

/// What stands for a statement that writes a promoted object.
fn rewrite_write(
    program: &mut Program,
    plan: &Plan,
    statement: &Statement,
) -> Option<Vec<Statement>> {
    let (exprs, model) = (&mut program.exprs, program.data_model);
    let inside = |stretch: Stretch| {
        let fields = plan.get(&stretch.object)?.iter().copied();
        Some(fields.filter(move |it| is_inside(&it.0.bits(model), &stretch.bits())))
    };
    match *statement {
        Statement::Enter { object, .. } | Statement::Leave(object) => {
            Some(plan.get(&object)?.iter().map(|it| Statement::Unset(it.1)).collect())
        }
        Statement::Store { address, access, value } => Some(vec![Statement::Assign(
            variable(plan, Field::at(exprs, address, access)?)?,
            value,
        )]),
        Statement::Fill { to, byte, length } => {
            let byte = u8::try_from(exprs.as_int(byte)?).ok()?;
            let fields = inside(Stretch::at(exprs, to, length)?)?;
            fields.map(|it| Some(Statement::Assign(it.1, filling(exprs, it.0, byte)?))).collect()
        }
        Statement::Copy { to, from, length } => {
            let (to, from) = (Stretch::at(exprs, to, length)?, Stretch::at(exprs, from, length)?);
            let copy = |(field, target, _): (Field, VarId, bool)| {
                let twin = Field { offset: field.offset - to.offset + from.offset, ..field };
                let source = ExprKind::Var(variable(plan, (from.object, twin))?);
                Some(Statement::Assign(target, exprs.add(field.access.ty, source)))
            };
            inside(to)?.filter(|it| it.2).map(copy).collect()
        }
        _ => None,
    }
}

/// Rewrites a function. Returns the statements that do the work of a `Copy`.
fn rewrite(work: &mut Work, plan: &Plan, id: FunctionId) -> Vec<(NodeId, usize)> {
    let mut copying = Vec::new();
    for node in work.derived.program.functions[id].nodes.indices() {
        let (statements, mut new) = (work.take(id, node), Vec::new());
        let program = &mut work.derived.program;
        let map = |exprs: &mut Exprs, item: &mut dyn Refers| {
            map_operands(item, &mut |operand| rewrite_expr(exprs, plan, operand));
        };
        map(&mut program.exprs, &mut program.functions[id].nodes[node].exit);
        for (mut statement, index) in statements {
            map(&mut program.exprs, &mut statement);
            let Some(writes) = rewrite_write(program, plan, &statement) else {
                new.push((statement, index));
                continue;
            };
            if let Statement::Copy { .. } = statement {
                copying.extend((new.len()..).take(writes.len()).map(|index| (node, index)));
            }
            new.extend(writes.into_iter().map(|write| (write, index)));
        }
        work.fuel.charge(10 + 20 * new.len() as u64);
        work.append(id, node, new);
    }
    copying
}

/// The functions that name a promoted object.
fn users(work: &Work, plan: &Plan) -> Vec<FunctionId> {
    let program = &work.derived.program;
    let is_promoted =
        |it: &Expr| matches!(it.kind, ExprKind::Object(object) if plan.contains_key(&object));
    let names_one = |node: &Node| {
        let mut operands = (0..=node.statements.len()).flat_map(|index| operands_at(node, index));
        operands.any(|operand| contains(&program.exprs, operand, &is_promoted))
    };
    let functions = work.survey.functions.iter().copied();
    functions.filter(|&id| program.functions[id].nodes.iter().any(names_one)).collect()
}

/// Rewrites the program for a trial. Takes out the objects that fail it, and returns for each of the
/// others the one variable that may be read unwritten, if any.
async fn try_out(
    work: &mut Work<'_>,
    plan: &Plan,
    is_chosen: &mut IndexVec<ObjectId, bool>,
) -> HashMap<ObjectId, VarId> {
    let owners: HashMap<VarId, ObjectId> = plan
        .iter()
        .flat_map(|(&object, fields)| fields.iter().map(move |it| (it.1, object)))
        .collect();
    let (functions, mut saved, mut drawn) = (users(work, plan), Vec::new(), HashMap::default());
    for &id in &functions {
        let (nodes, origins) =
            (work.derived.program.functions[id].nodes.clone(), work.derived.origins[id].clone());
        saved.push((id, nodes, origins, rewrite(work, plan, id)));
    }
    match Ssa::new(work, &functions).await {
        None => is_chosen.raw.fill(false),
        Some(ssa) => {
            let mut is_copying = vec![false; ssa.points() as usize];
            for (id, _, _, copying) in &saved {
                copying.iter().for_each(|&(node, index)| {
                    is_copying[ssa.point(*id, node, index) as usize] = true
                });
            }
            let exprs = &work.derived.program.exprs;
            for point in 0..ssa.points() {
                for part in ssa
                    .evaluated(&work.derived.program, point)
                    .into_iter()
                    .flat_map(|it| exprs.walk(it))
                {
                    if let ExprKind::Var(variable) = exprs[part].kind
                        && let Some(&object) = owners.get(&variable)
                        && ssa.may_be_unwritten(variable, point)
                    {
                        let is_only = *drawn.entry(object).or_insert(variable) == variable;
                        is_chosen[object] &= is_only && !is_copying[point as usize];
                    }
                }
            }
        }
    }
    for (id, nodes, origins, _) in saved {
        (work.derived.program.functions[id].nodes, work.derived.origins[id]) = (nodes, origins);
    }
    drawn
}

/// An object keeps blocks from leaking while it lives, so its variables are always in scope.
fn keep_in_scope(program: &mut Program, plan: &Plan, id: FunctionId) {
    let mut base = ScopeId::new(0);
    for &(_, variable, _) in
        program.functions[id].objects.iter().filter_map(|it| plan.get(it)).flatten()
    {
        base = program.symbols.scopes.push(Scope::Declare(Place::Variable(variable), base));
    }
    let mut nodes = std::mem::take(&mut program.functions[id].nodes);
    let mut renamer =
        Renamer { program, places: HashMap::default(), base, scopes: HashMap::default() };
    nodes.iter_mut().for_each(|node| node.scope.visit(&mut renamer));
    program.functions[id].nodes = nodes;
}

pub async fn promote(work: &mut Work<'_>, ssa: &Ssa) -> bool {
    let mut objects = Objects::new(work);
    share_fields(&mut objects, work.derived.program.data_model, work.survey.watches_leaks);
    let mut is_chosen = choose(work, ssa, &objects);
    let has_localised = localise(work, ssa);
    work.fuel.burn(8 * u64::from(ssa.points())).await;
    let mut plan = Plan::default();
    for (id, usage) in objects.usages.iter_enumerated().filter(|it| is_chosen[it.0]) {
        plan.insert(
            id,
            usage
                .fields
                .iter()
                .map(|&(field, is_read)| (field, add_field(work, id, field), is_read))
                .collect(),
        );
    }
    if plan.is_empty() {
        return has_localised;
    }
    work.survey();
    let drawn = try_out(work, &plan, &mut is_chosen).await;
    close_over_copies(&objects, &mut is_chosen);
    plan.retain(|&object, _| is_chosen[object]);
    for id in users(work, &plan) {
        rewrite(work, &plan, id);
        if work.survey.watches_leaks {
            keep_in_scope(&mut work.derived.program, &plan, id);
        }
    }
    for (&object, &variable) in plan.keys().filter_map(|object| Some((object, drawn.get(object)?)))
    {
        work.derived
            .streams
            .insert(Stream::UnwrittenVariable(variable), Stream::UnwrittenObject(object));
    }
    has_localised || !plan.is_empty()
}
