//! The simplex reduction, the convex hull and the octagonal closure lose nothing, by brute force.

use fastrand::Rng;
use invar_domains::*;
use invar_report::Domain;

use crate::valuations::holds;
use crate::{form, top};

type Point = [i128; 3];
/// `normal · x <= bound`
type Plane = (Point, i128);

const SIDE: i128 = 4;

fn grid() -> impl Iterator<Item = Point> {
    let line = || -SIDE..=SIDE;
    line().flat_map(move |x| line().flat_map(move |y| line().map(move |z| [x, y, z])))
}

fn dot(a: Point, b: Point) -> i128 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn cross(a: Point, b: Point) -> Point {
    [0, 1, 2].map(|it| a[(it + 1) % 3] * b[(it + 2) % 3] - a[(it + 2) % 3] * b[(it + 1) % 3])
}

fn triples<T: Copy>(all: &[T]) -> Vec<[T; 3]> {
    let indices =
        (0..all.len()).flat_map(|k| (0..k).flat_map(move |j| (0..j).map(move |i| [i, j, k])));
    indices.map(|triple| triple.map(|index| all[index])).collect()
}

fn linear(normal: Point) -> Linear {
    form(&normal.map(|entry| entry as i64))
}

fn highest(state: &Product, normal: Point) -> i128 {
    state.bound(&linear(normal).to_term(&|each| state.range(each))).high()
}

/// The grid, cut by some planes.
fn polytope(domain: Domain, cuts: &[Plane]) -> (Feasible<Product>, Vec<Plane>) {
    let axes = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [-1, 0, 0], [0, -1, 0], [0, 0, -1]];
    let (mut state, planes) = (top(&[domain]), [&axes.map(|axis| (axis, SIDE)), cuts].concat());
    let mut constraints =
        planes.iter().map(|it| Constraint::Linear(linear(it.0), Interval::at_most(it.1)));
    (constraints.try_for_each(|it| state.constrain(&it)).map(|()| state), planes)
}

fn best_on_grid(planes: &[Plane], goal: Point) -> Option<i128> {
    let inside = grid().filter(|&point| planes.iter().all(|plane| dot(plane.0, point) <= plane.1));
    inside.map(|point| dot(goal, point)).max()
}

/// The greatest value at a vertex, by Cramer's rule, rounded down.
fn best_at_vertices(planes: &[Plane], goal: Point) -> Option<i128> {
    let values = triples(planes).into_iter().filter_map(|[a, b, c]| {
        let minors = [(cross(b.0, c.0), a.1), (cross(c.0, a.0), b.1), (cross(a.0, b.0), c.1)];
        let determinant = dot(a.0, minors[0].0);
        let vertex = [0, 1, 2].map(|it| {
            minors.iter().map(|minor| minor.0[it] * minor.1).sum::<i128>() * determinant.signum()
        });
        let scale = determinant.abs();
        (scale > 0 && planes.iter().all(|plane| dot(plane.0, vertex) <= plane.1 * scale))
            .then(|| dot(goal, vertex).div_euclid(scale))
    });
    values.max()
}

#[test]
fn the_simplex_reduction_reaches_the_rational_optimum() {
    let mut rng = Rng::with_seed(11);
    for _ in 0..600 {
        let mut normal = || [(); 3].map(|()| rng.i128(-3..=3));
        let (goal, normals) = (normal(), [(); 4].map(|()| normal()));
        let mut cuts = Vec::from(normals.map(|normal| (normal, rng.i128(-3..9))));
        if rng.bool() {
            cuts.push((cuts[0].0.map(|entry| -entry), -cuts[0].1));
        }
        let (state, planes) = polytope(Domain::Subpolyhedra, &cuts);
        let found = state.ok().map(|state| highest(&state, goal));
        let (least, most) = (best_on_grid(&planes, goal), best_at_vertices(&planes, goal));
        assert!(
            least <= found && (found <= most || least.is_none() && most.is_some()),
            "{cuts:?} {goal:?}"
        );
    }
}

#[test]
fn the_closure_of_an_octagon_is_tight() {
    let normals: Vec<Point> = grid().filter(|&it| (1..=2).contains(&dot(it, it))).collect();
    let mut rng = Rng::with_seed(12);
    for _ in 0..400 {
        let cuts = [(); 5].map(|()| (normals[rng.usize(..normals.len())], rng.i128(-3..6)));
        let (state, planes) = polytope(Domain::Octagons, &cuts);
        for &goal in &normals {
            let found = state.as_ref().ok().map(|state| highest(state, goal));
            assert_eq!(found, best_on_grid(&planes, goal), "{cuts:?} {goal:?}");
        }
    }
}

#[test]
fn the_join_of_polyhedra_is_the_convex_hull() {
    let (top, mut rng) = (top(&[Domain::Polyhedra]), Rng::with_seed(13));
    for _ in 0..150 {
        let points =
            Vec::from_iter((0..rng.u8(4..9)).map(|_| [(); 3].map(|()| rng.i128(-SIDE..=SIDE))));
        let of_point =
            |point: &Point| top.of_model(&[0, 1, 2].map(|it| (Dimension(it as u64), point[it])));
        let hull_of =
            |points: &[Point]| points.iter().map(of_point).reduce(|a, b| a.join(&b)).unwrap();
        let (first, second) = points.split_at(rng.usize(1..points.len()));
        let hull = hull_of(first).join(&hull_of(second));
        // Every facet goes through three of the points.
        for [a, b, c] in triples(&points) {
            let normal =
                cross([0, 1, 2].map(|it| b[it] - a[it]), [0, 1, 2].map(|it| c[it] - a[it]));
            for normal in [normal, normal.map(|entry| -entry)] {
                let best = points.iter().map(|&point| dot(normal, point)).max();
                assert_eq!(Some(highest(&hull, normal)), best, "{points:?} {normal:?}");
            }
        }
        assert!(hull.formula().iter().all(|it| points.iter().all(|point| holds(it, point))));
    }
}
