//! Puts a drawing into a line of text: `*done -> 1 or more cells -> NULL; list == NULL`.
//!
//! A cell goes by the first variable that points to it. Each node is described once, in a chain along
//! its main link, and its other members follow it in braces.

use invar_report::{HeapDrawing, HeapEdge, HeapNode, HeapNodeKind, HeapTarget};

use super::picture::POINTS_BACK;

/// How many braces a description may be inside of, and how many nodes it may have.
const DEEPEST: u32 = 3;
const MOST_NODES: usize = 24;

struct Writer<'a> {
    drawing: &'a HeapDrawing,
    told: Vec<u32>,
    /// The nodes that the one at hand was come to by.
    path: Vec<u32>,
}

pub fn describe(drawing: &HeapDrawing) -> String {
    let (mut writer, mut parts) =
        (Writer { drawing, told: Vec::new(), path: Vec::new() }, Vec::new());
    let is_led_to = |node: &HeapNode| {
        let mut others = drawing.nodes.iter().filter(|other| other.id != node.id);
        others.any(|other| onward(other).take(1).any(|it| it.target == HeapTarget::Node(node.id)))
    };
    // The starts of chains come first, so that each chain is told in one piece.
    for is_start in [true, false] {
        for node in drawing.nodes.iter().filter(|it| is_led_to(it) != is_start) {
            let is_plain = node.kind == HeapNodeKind::Variable
                && node.edges.is_empty()
                && node.data.is_empty();
            if writer.name(node).is_some() && !writer.told.contains(&node.id) && !is_plain {
                parts.push(writer.chain(node, 0));
            }
        }
    }
    for HeapEdge { name, target, .. } in &drawing.variables {
        parts.extend(match (*target, writer.node(*target)) {
            (HeapTarget::Null, _) => Some(format!("{name} == NULL")),
            (_, Some(node)) if node.kind == HeapNodeKind::Variable => {
                Some(format!("{name} points into {}", node.name))
            }
            (_, Some(_)) => writer
                .variable(*target)
                .filter(|first| first != name)
                .map(|first| format!("{name} == {first}")),
            _ => None,
        });
    }
    parts.extend(drawing.facts.iter().cloned());
    if parts.is_empty() { "no cells".into() } else { parts.join("; ") }
}

/// The present edges that are worth following.
fn onward(node: &HeapNode) -> impl Iterator<Item = &HeapEdge> + Clone {
    let is_own = |edge: &HeapEdge| edge.target == HeapTarget::Node(node.id);
    let points_back = |edge: &HeapEdge| {
        node.data.iter().any(|it| it.strip_suffix(POINTS_BACK) == Some(&edge.name))
    };
    node.edges.iter().filter(move |it| {
        let is_inner = is_own(it) && node.length.is_some();
        !(it.is_old || it.target == HeapTarget::Unknown || points_back(it) || is_inner)
    })
}

impl<'a> Writer<'a> {
    fn node(&self, target: HeapTarget) -> Option<&'a HeapNode> {
        self.drawing.nodes.iter().find(|node| target == HeapTarget::Node(node.id))
    }

    fn variable(&self, target: HeapTarget) -> Option<&'a str> {
        Some(&self.drawing.variables.iter().find(|it| it.target == target)?.name)
    }

    fn name(&self, node: &HeapNode) -> Option<String> {
        match node.kind {
            HeapNodeKind::Variable => Some(node.name.clone()),
            _ => self.variable(HeapTarget::Node(node.id)).map(|name| format!("*{name}")),
        }
    }

    /// Where the edges of one member lead.
    fn ends(&mut self, from: &HeapNode, targets: &[HeapTarget], depth: u32) -> String {
        // What comes after a node that may be empty is told after that node.
        let optional = targets.iter().filter_map(|&it| self.node(it)).find(|node| {
            let is_after = |&target: &HeapTarget| {
                node.edges.iter().any(|it| it.target == target && !it.is_old)
            };
            node.is_optional
                && node.id != from.id
                && targets.iter().all(|it| *it == HeapTarget::Node(node.id) || is_after(it))
        });
        let only = optional.map(|node| HeapTarget::Node(node.id));
        let targets = if only.is_some() { only.as_slice() } else { targets };
        let ends = targets.iter().map(|&target| match self.node(target) {
            None => "NULL".into(),
            Some(node)
                if self.told.contains(&node.id) || depth > 0 && self.name(node).is_some() =>
            {
                self.name(node).unwrap_or_else(|| "one of those".into())
            }
            Some(node) if depth <= DEEPEST && self.told.len() < MOST_NODES => {
                self.chain(node, depth)
            }
            Some(_) => "…".into(),
        });
        let ends: invar_base::IndexSet<String> = ends.collect();
        match &Vec::from_iter(ends)[..] {
            [only] => only.clone(),
            several => format!("({})", several.join(" or ")),
        }
    }

    /// A node, and what its main link leads to.
    fn chain(&mut self, node: &'a HeapNode, depth: u32) -> String {
        let before = self.path.last().map(|&id| HeapTarget::Node(id));
        self.told.push(node.id);
        self.path.push(node.id);
        let is_inner = |it: &&HeapEdge| {
            let points_back =
                node.data.iter().any(|fact| fact.strip_suffix(POINTS_BACK) == Some(&it.name));
            node.length.is_some()
                && !it.is_old
                && !points_back
                && it.target == HeapTarget::Node(node.id)
        };
        let inner: Vec<&str> = node.edges.iter().filter(is_inner).map(|it| &*it.name).collect();
        let is_tree = inner.len() > 1;
        let length = node
            .length
            .as_ref()
            .map(|it| if it.contains(['+', '-']) { format!("({it})") } else { it.clone() });
        let mut text = match (self.name(node), node.kind, length) {
            (Some(name), HeapNodeKind::Freed, _) => format!("{name} (freed)"),
            (Some(name), ..) => name,
            (_, HeapNodeKind::Freed, None) => "a freed cell".into(),
            (_, HeapNodeKind::Freed, Some(length)) => format!("{length} freed cells"),
            (_, _, Some(length)) if is_tree => format!("a tree of {length} cells"),
            (_, _, Some(length)) => format!("{length} cells"),
            _ if node.is_optional => "perhaps a cell".into(),
            _ => "a cell".into(),
        };
        let is_leaf =
            |it: &&HeapEdge| is_tree && it.target == HeapTarget::Null && inner.contains(&&*it.name);
        let edges = onward(node).filter(|it| !is_leaf(it));
        let mut names: Vec<&str> = edges.clone().map(|it| &*it.name).collect();
        names.dedup();
        let main = inner.first().or(names.first()).copied().filter(|_| !is_tree);
        let mut ends = |name: &str, depth| {
            let targets: Vec<_> =
                edges.clone().filter(|it| it.name == name).map(|it| it.target).collect();
            self.ends(node, &targets, depth)
        };
        let after = main.filter(|it| names.contains(it)).map(|name| ends(name, depth));
        let others = names.iter().filter(|&&name| Some(name) != main);
        let note = |&name: &&str| match edges
            .clone()
            .filter(|it| it.name == name)
            .all(|it| Some(it.target) == before)
        {
            true => format!("{name}{POINTS_BACK}"),
            false => format!("{name} -> {}", ends(name, depth + 1)),
        };
        let mut notes: Vec<_> = others.map(note).collect();
        self.path.pop();
        let is_labelled = notes.iter().any(|it| !it.ends_with(POINTS_BACK));
        notes.extend(node.data.iter().cloned());
        if !notes.is_empty() {
            text += &format!(" {{{}}}", notes.join(", "));
        }
        match main.zip(after) {
            Some((link, after)) if is_labelled => format!("{text} -{link}-> {after}"),
            Some((_, after)) => format!("{text} -> {after}"),
            None => text,
        }
    }
}
