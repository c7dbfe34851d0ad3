//! Puts a drawing into a line of text: `done -> cell -> 1 or more cells -> NULL; list == NULL`.
//!
//! Each node is described once, on the way from the first variable that leads to it.

use invar_report::{HeapDrawing, HeapEdge, HeapNode, HeapNodeKind, HeapTarget};

/// How many nodes a description may be inside of, and how many it may have.
const DEEPEST: u32 = 3;
const MOST_NODES: usize = 24;

struct Writer<'a> {
    drawing: &'a HeapDrawing,
    told: Vec<u32>,
}

pub fn describe(drawing: &HeapDrawing) -> String {
    let (mut writer, mut parts) = (Writer { drawing, told: Vec::new() }, Vec::new());
    for (position, HeapEdge { name, target, .. }) in drawing.variables.iter().enumerate() {
        let alias = drawing.variables[..position].iter().find(|it| it.target == *target);
        parts.extend(match (*target, alias) {
            (HeapTarget::Unknown, _) => None,
            (HeapTarget::Null, _) => Some(format!("{name} == NULL")),
            (_, Some(alias)) => Some(format!("{name} == {}", alias.name)),
            (HeapTarget::Node(id), None) => writer.node(id).map(|node| match node.kind {
                HeapNodeKind::Variable => format!("{name} -> {}", node.name),
                _ => format!("{name} -> {}", writer.chain(node, 0)),
            }),
        });
    }
    for node in drawing.nodes.iter().filter(|it| it.kind == HeapNodeKind::Variable) {
        let holds_cells = node.edges.iter().any(|it| it.target != HeapTarget::Unknown);
        parts.extend(holds_cells.then(|| writer.chain(node, 0)));
    }
    parts.extend(drawing.facts.iter().cloned());
    if parts.is_empty() { "no cells".into() } else { parts.join("; ") }
}

impl<'a> Writer<'a> {
    fn node(&self, id: u32) -> Option<&'a HeapNode> {
        self.drawing.nodes.iter().find(|node| node.id == id)
    }

    fn target(&mut self, target: HeapTarget, depth: u32) -> String {
        let HeapTarget::Node(id) = target else {
            return if target == HeapTarget::Null { "NULL" } else { "?" }.into();
        };
        let variable = self.drawing.variables.iter().find(|it| it.target == target);
        match (variable, self.node(id)) {
            (_, Some(node)) if node.kind == HeapNodeKind::Variable => node.name.clone(),
            (Some(variable), _) => format!("the cell of {}", variable.name),
            (None, Some(node)) if depth <= DEEPEST && self.told.len() < MOST_NODES => {
                if self.told.contains(&id) { "back".into() } else { self.chain(node, depth) }
            }
            _ => "…".into(),
        }
    }

    /// A node, and what its main link leads to.
    fn chain(&mut self, node: &'a HeapNode, depth: u32) -> String {
        self.told.push(node.id);
        let points_back = |name: &str| node.data.contains(&format!("{name} points back"));
        let present = || node.edges.iter().filter(|it| !it.is_old && !points_back(&it.name));
        let own = HeapTarget::Node(node.id);
        let inner: Vec<&str> =
            present().filter(|it| it.target == own).map(|it| &*it.name).collect();
        let mut text = match (node.kind, &node.length) {
            (HeapNodeKind::Variable, _) => node.name.clone(),
            (HeapNodeKind::Freed, None) => "freed cell".into(),
            (HeapNodeKind::Freed, Some(length)) => format!("{length} freed cells"),
            (_, Some(length)) if inner.len() > 1 => format!("a tree of {length} cells"),
            (_, Some(length)) => format!("{length} cells"),
            (_, None) if node.is_optional => "perhaps a cell".into(),
            (_, None) => "cell".into(),
        };
        let is_tree = node.length.is_some() && inner.len() > 1;
        let leaves = |it: &&HeapEdge| match it.target {
            HeapTarget::Unknown => false,
            HeapTarget::Null => !(is_tree && inner.contains(&&*it.name)),
            target => target != own || node.length.is_none(),
        };
        let mut names: Vec<&str> = present().filter(leaves).map(|it| &*it.name).collect();
        names.dedup();
        let main = inner.first().or(names.first()).copied().filter(|_| !is_tree);
        let mut ends = |name: &str, depth| {
            let edges = present().filter(leaves).filter(|it| it.name == name);
            let ends: Vec<String> = edges.map(|it| self.target(it.target, depth)).collect();
            match &ends[..] {
                [only] => only.clone(),
                _ => format!("({})", ends.join(" or ")),
            }
        };
        let after = main.filter(|it| names.contains(it)).map(|name| ends(name, depth));
        let others = names.iter().filter(|&&name| Some(name) != main);
        let mut notes: Vec<_> =
            others.map(|name| format!("{name} -> {}", ends(name, depth + 1))).collect();
        notes.extend(node.data.iter().cloned());
        if !notes.is_empty() {
            text += &format!(" {{{}}}", notes.join(", "));
        }
        text + &after.map(|it| format!(" -> {it}")).unwrap_or_default()
    }
}
