//! A function's graph as users see it: a point before each statement and condition, with the hidden
//! nodes folded into the step that they belong to.

use invar_base::{HashMap, HashSet, Int};
use invar_ir::*;
use invar_report::{FlowEdge, FlowGraph, Point};

use crate::structure::Order;

pub struct Flow {
    pub graph: FlowGraph,
    pub nodes: Vec<NodeId>,
    pub point_of: HashMap<NodeId, u32>,
    /// For each point, the points that lead to it and what happens on the way, as C.
    pub sources: Vec<Vec<Source>>,
}

pub struct Source {
    pub point: u32,
    pub text: String,
    /// `true`, `false` or a case; empty after a statement.
    pub label: String,
}

/// Each node that a node leads to, and the choice that does.
fn choices(exit: &Exit) -> Vec<(NodeId, String)> {
    let case = |least: &Int, greatest: &Int| match least == greatest {
        true => format!("case {least}"),
        false => format!("case {least} ... {greatest}"),
    };
    match exit {
        Exit::Branch { then, otherwise, .. } => {
            vec![(*then, "true".into()), (*otherwise, "false".into())]
        }
        Exit::Switch { cases, default, .. } => {
            let cases = cases.iter().map(|each| (each.target, case(&each.least, &each.greatest)));
            cases.chain([(*default, "default".into())]).collect()
        }
        _ => exit.successors().map(|next| (next, String::new())).collect(),
    }
}

impl Flow {
    pub fn new(program: &Program, id: FunctionId, order: &Order) -> Self {
        let function = &program.functions[id];
        // A hidden head stands in for the step that it leads straight to.
        let mut absorbed = HashSet::default();
        let mut entries: HashMap<NodeId, u32> = HashMap::default();
        for position in &order.positions {
            function.nodes[position.node]
                .exit
                .successors()
                .for_each(|next| *entries.entry(next).or_default() += 1);
        }
        let mut shown = Vec::new();
        for position in &order.positions {
            let node = &function.nodes[position.node];
            if absorbed.contains(&position.node)
                || node.role == Role::Hidden && position.end.is_none()
            {
                continue;
            }
            let mut step = position.node;
            if let (Role::Hidden, Exit::Goto(next), []) =
                (node.role, &node.exit, &node.statements[..])
                && entries[next] == 1
                && *next != position.node
            {
                step = *next;
                absorbed.insert(step);
            }
            shown.push((position.node, step));
        }
        let point_of: HashMap<NodeId, u32> =
            shown.iter().zip(0..).map(|(shown, point)| (shown.0, point)).collect();
        let text = |step: NodeId| match function.nodes[step].role {
            Role::End => "}".into(),
            _ => {
                program.sources.excerpt(function.nodes[step].span).trim_end_matches(';').to_owned()
            }
        };

        let mut sources: Vec<Vec<Source>> = shown.iter().map(|_| Vec::new()).collect();
        let mut edges = Vec::new();
        for (&(start, step), from) in shown.iter().zip(0..) {
            let is_choice = function.nodes[step].role != Role::Statement;
            let mut pending: Vec<_> =
                choices(&function.nodes[start].exit).into_iter().rev().collect();
            let mut visited = HashSet::default();
            while let Some((node, label)) = pending.pop() {
                let label = if is_choice { label } else { String::new() };
                if !visited.insert((node, label.clone())) {
                    continue;
                }
                let Some(&to) = point_of.get(&node) else {
                    let further = choices(&function.nodes[node].exit).into_iter().rev();
                    pending.extend(further.map(|(next, own)| {
                        (next, if own.is_empty() { label.clone() } else { own })
                    }));
                    continue;
                };
                edges.push(FlowEdge { from, to, label: label.clone(), is_back_edge: to <= from });
                sources[to as usize].push(Source { point: from, text: text(step), label });
            }
        }

        let points =
            shown.iter().zip(&sources).enumerate().map(|(index, (&(node, step), sources))| {
                let entry = (index == 0).then(|| "entry".to_owned());
                let terms: Vec<String> =
                    entry.into_iter().chain(sources.iter().map(Source::term)).collect();
                Point {
                    name: format!("X{}", index + 1),
                    text: text(step),
                    location: program.sources.locate(function.nodes[step].span),
                    equation: terms.join(" ⊔ "),
                    is_loop_head: order.is_head(node),
                    dots: Vec::new(),
                }
            });
        let graph = FlowGraph {
            function: function.name.clone(),
            variables: Vec::new(),
            points: points.collect(),
            edges,
        };
        Self { graph, nodes: shown.iter().map(|shown| shown.0).collect(), point_of, sources }
    }
}

impl Source {
    /// Its part of an equation: `⟦i++⟧ X3`.
    fn term(&self) -> String {
        let (text, from) = (&self.text, self.point + 1);
        match self.label.as_str() {
            "" | "true" => format!("⟦{text}⟧ X{from}"),
            "false" => format!("⟦!({text})⟧ X{from}"),
            case => format!("⟦{text}: {case}⟧ X{from}"),
        }
    }
}
