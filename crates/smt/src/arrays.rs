//! Checks a candidate model's arrays of one sort, after Christ and Hoenicke, "Weakly equivalent
//! arrays" (2015).
//!
//! Arrays are vertices. An edge joins two that are equal, or a store and its base, which differ at
//! most at the edge's label. Two arrays share their *cell* for an index if a path with no such label
//! joins them, and the model is consistent if all reads of a cell agree. Indices and elements are
//! known here only by the numbers of their values.
//!
//! One walk over a spanning forest finds the cell of every read, so the cost is the number of
//! arrays plus that of reads, and not their product. Only an edge that closes a cycle costs more.

use invar_base::{HashMap, IndexMap, IndexSet, IndexVec, index_types};
use invar_terms::{ArrayValue, Sort, TermId, Terms, Value};

use crate::partition::Partition;

index_types! {
    pub(crate) struct VertexId;
}

#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub to: VertexId,
    /// The index of a store and its value. None between equal arrays.
    pub label: Option<(TermId, u32)>,
}

/// What an array is known to hold: by a read, by its own store, or by being constant.
#[derive(Clone, Copy)]
pub(crate) struct Read {
    pub array: VertexId,
    /// None for every index.
    pub index: Option<(TermId, u32)>,
    pub element: (TermId, u32),
}

/// Two reads of one cell that disagree. If neither has an index, they are constant arrays that are
/// connected by fewer stores than there are indices.
pub(crate) type Clash = [Read; 2];

#[derive(Default)]
struct Vertex {
    edges: Vec<Edge>,
    reads: Vec<u32>,
    constant: Option<Read>,
    /// In the spanning forest.
    root: Option<VertexId>,
    parent: Option<Edge>,
    /// For a root: the indices at which it has a cell.
    cells: Vec<u32>,
    /// The last search for a path that came here, and the edge back.
    visit: Option<(u32, Edge)>,
    value: Option<ArrayValue>,
}

/// The cell behind the edge to a vertex's parent has that vertex's number. Cells of roots follow.
#[derive(Default)]
pub(crate) struct Network {
    vertices: IndexVec<VertexId, Vertex>,
    reads: Vec<Read>,
    root_cells: IndexSet<(u32, u32)>,
    shared: Partition,
    /// The first read of each class of cells.
    contents: HashMap<u32, Read>,
    searches: u32,
    pub work: u64,
}

impl Network {
    pub fn add_vertex(&mut self) -> VertexId {
        self.vertices.push(Vertex::default())
    }

    pub fn add_edge(&mut self, from: VertexId, edge: Edge) {
        self.vertices[from].edges.push(edge);
        self.vertices[edge.to].edges.push(Edge { to: from, ..edge });
    }

    /// Of the reads of a cell, the one added first is the one that the others clash with.
    pub fn add_read(&mut self, read: Read) {
        if read.index.is_none() {
            self.vertices[read.array].constant = Some(read);
        } else {
            self.vertices[read.array].reads.push(self.reads.len() as u32);
            self.reads.push(read);
        }
    }

    /// Every read that disagrees with the first of its cell. `value_count` bounds values' numbers.
    pub fn clashes(&mut self, value_count: usize) -> Vec<Clash> {
        self.work += 15 * (self.vertices.len() + self.reads.len()) as u64;
        let mut cells = vec![0; self.reads.len()];
        let (mut current, mut cycles) = (vec![None; value_count], Vec::new());
        // A tree that has a constant array starts at one, which then fills all the root's cells.
        for needs_constant in [true, false] {
            for root in self.vertices.indices() {
                let vertex = &self.vertices[root];
                if vertex.root.is_none() && vertex.constant.is_some() == needs_constant {
                    self.span(root, &mut current, &mut cells, &mut cycles);
                }
            }
        }
        cycles.into_iter().for_each(|(from, edge)| self.close_cycle(from, edge));

        let mut clashes = Vec::new();
        for vertex in self.vertices.indices() {
            let Some(constant) = self.vertices[vertex].constant else { continue };
            let Some(first) = self.vertices[self.root_of(vertex)].constant else { continue };
            if first.element.1 != constant.element.1 {
                return vec![[constant, first]];
            }
            for (_, cell) in self.overwritten(vertex) {
                self.place(cell, constant, &mut clashes);
            }
            for place in 0..self.vertices[vertex].cells.len() {
                let cell = self.root_cell(vertex, self.vertices[vertex].cells[place]);
                self.place(cell, constant, &mut clashes);
            }
        }
        for (read, cell) in cells.into_iter().enumerate() {
            self.place(cell, self.reads[read], &mut clashes);
        }
        clashes
    }

    /// Grows the tree of `root` depth first. `current` maps each index to the cell of the nearest
    /// edge above that has it as its label.
    fn span(
        &mut self,
        root: VertexId,
        current: &mut [Option<u32>],
        cells: &mut [u32],
        cycles: &mut Vec<(VertexId, Edge)>,
    ) {
        enum Step {
            Enter(VertexId),
            Restore(u32, Option<u32>),
        }
        self.vertices[root].root = Some(root);
        let mut steps = vec![Step::Enter(root)];
        while let Some(step) = steps.pop() {
            let vertex = match step {
                Step::Enter(vertex) => vertex,
                Step::Restore(index, cell) => {
                    current[index as usize] = cell;
                    continue;
                }
            };
            let parent = self.vertices[vertex].parent;
            if let Some((_, index)) = parent.and_then(|edge| edge.label) {
                steps.push(Step::Restore(index, current[index as usize].replace(vertex.raw())));
            }
            for read in std::mem::take(&mut self.vertices[vertex].reads) {
                let Some((_, index)) = self.reads[read as usize].index else { continue };
                cells[read as usize] =
                    current[index as usize].unwrap_or_else(|| self.root_cell(root, index));
            }
            for place in 0..self.vertices[vertex].edges.len() {
                let edge = self.vertices[vertex].edges[place];
                let is_edge = |other: Option<Edge>, to| {
                    other.is_some_and(|other| other.to == to && other.label == edge.label)
                };
                let next = &mut self.vertices[edge.to];
                if next.root.is_none() {
                    (next.root, next.parent) = (Some(root), Some(Edge { to: vertex, ..edge }));
                    steps.push(Step::Enter(edge.to));
                } else if vertex < edge.to && !is_edge(parent, edge.to) {
                    cycles.push((vertex, edge));
                }
            }
        }
    }

    fn root_of(&self, vertex: VertexId) -> VertexId {
        self.vertices[vertex].root.unwrap_or(vertex)
    }

    fn root_cell(&mut self, root: VertexId, index: u32) -> u32 {
        let (number, is_new) = self.root_cells.insert_full((root.raw(), index));
        if is_new {
            self.vertices[root].cells.push(index);
        }
        (self.vertices.len() + number) as u32
    }

    /// The indices at which a vertex does not have its root's cell, with the cells that it has.
    fn overwritten(&mut self, mut vertex: VertexId) -> IndexMap<u32, u32> {
        let mut cells = IndexMap::default();
        while let Some(edge) = self.vertices[vertex].parent {
            if let Some((_, index)) = edge.label {
                cells.entry(index).or_insert(vertex.raw());
            }
            self.work += 3;
            vertex = edge.to;
        }
        cells
    }

    fn close_cycle(&mut self, from: VertexId, edge: Edge) {
        let (root, ends) =
            (self.root_of(from), [self.overwritten(from), self.overwritten(edge.to)]);
        for (end, other) in [(&ends[0], &ends[1]), (&ends[1], &ends[0])] {
            for (&index, &cell) in end {
                if edge.label.is_none_or(|(_, label)| label != index) {
                    let twin = other.get(&index).copied();
                    let twin = twin.unwrap_or_else(|| self.root_cell(root, index));
                    self.shared.unite(cell, twin);
                }
            }
        }
    }

    fn place(&mut self, cell: u32, read: Read, clashes: &mut Vec<Clash>) {
        let first = *self.contents.entry(self.shared.find(cell)).or_insert(read);
        if first.element.1 != read.element.1 {
            clashes.push([read, first]);
        }
    }

    /// A shortest path by which the reads share a cell: each vertex after that of the first read,
    /// with the label of the edge that leads to it.
    pub fn path(&mut self, [from, to]: Clash) -> Vec<Edge> {
        let avoided = from.index.or(to.index).map(|(_, index)| index);
        self.searches += 1;
        let search = self.searches;
        let is_seen = |vertex: &Vertex| vertex.visit.is_some_and(|(last, _)| last == search);
        self.vertices[to.array].visit = Some((search, Edge { to: to.array, label: None }));
        let (mut queue, mut done) = (vec![to.array], 0);
        while !is_seen(&self.vertices[from.array]) {
            let vertex = queue[done];
            done += 1;
            for place in 0..self.vertices[vertex].edges.len() {
                let edge = self.vertices[vertex].edges[place];
                let is_open = edge.label.is_none_or(|(_, index)| Some(index) != avoided);
                if is_open && !is_seen(&self.vertices[edge.to]) {
                    self.vertices[edge.to].visit = Some((search, Edge { to: vertex, ..edge }));
                    queue.push(edge.to);
                }
            }
        }
        self.work += 2 * queue.len() as u64;
        let (mut path, mut vertex) = (Vec::new(), from.array);
        while let Some((_, edge)) = self.vertices[vertex].visit.filter(|_| vertex != to.array) {
            path.push(edge);
            vertex = edge.to;
        }
        path
    }

    /// The array at a vertex, once there is no clash. `values` are those that the numbers name.
    pub fn value(
        &mut self,
        terms: &Terms,
        sort: Sort,
        values: &IndexSet<Value>,
        vertex: VertexId,
    ) -> Value {
        let root = self.root_of(vertex);
        let default = match self.vertices[root].constant {
            Some(constant) => values[constant.element.1 as usize].clone(),
            None => terms.nth_value(terms.array_parts(sort).1, 0),
        };
        let (mut below, mut top) = (Vec::new(), vertex);
        while let Vertex { value: None, parent: Some(edge), .. } = self.vertices[top] {
            below.push((top, edge.label));
            top = edge.to;
        }
        let fill = |network: &mut Self, array: &mut ArrayValue, index: u32, cell: u32| {
            let read = network.contents.get(&network.shared.find(cell));
            let element = read.map_or(&default, |read| &values[read.element.1 as usize]);
            array.store(terms, sort, values[index as usize].clone(), element.clone());
            network.work += 30;
        };
        let mut array = self.vertices[top].value.clone().unwrap_or_else(|| {
            let mut array = ArrayValue::constant(default.clone());
            for index in self.vertices[root].cells.clone() {
                let cell = self.root_cell(root, index);
                fill(self, &mut array, index, cell);
            }
            self.vertices[root].value = Some(array.clone());
            array
        });
        for (vertex, label) in below.into_iter().rev() {
            if let Some((_, index)) = label {
                fill(self, &mut array, index, vertex.raw());
            }
            self.vertices[vertex].value = Some(array.clone());
        }
        array.into()
    }
}
