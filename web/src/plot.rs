//! The geometry of the plot: which state it shows, through which window, and as which polygons.

use invar_report::{FixpointStep, Piece, Point, StepKind};

use crate::state::steps::{Moment, is_search};

pub type Vertex = [f64; 2];
/// The least and the greatest value on each axis.
pub type Window = [[f64; 2]; 2];

/// Shapes are cut out of a square that reaches this far, where a double still tells 1/1000 apart.
const EDGE: f64 = (1_u64 << 38) as f64;
/// Each side is moved out by this much, so that a line or a point is still a polygon.
const SLACK: f64 = 0.002;
/// A value beyond this comes from a type's limit, and would dwarf all others.
const FAR: f64 = (1_u32 << 30) as f64;
/// Dots within this are enough to see a shape by.
const NEAR: f64 = 200.0;
/// An axis up to this long shows single values, so it is shown whole from the first step.
const SHORT: f64 = 40.0;
/// A longer one starts this long, and grows with the shape.
const SHORTEST: f64 = 12.0;

/// What is plotted of one recording.
pub struct Scene<'a> {
    pub point: &'a Point,
    pub step: &'a FixpointStep,
    /// The point's last shape that differs from this one, but for those from above.
    pub before: &'a [Piece],
    so_far: Vec<&'a FixpointStep>,
    all: Vec<&'a FixpointStep>,
}

impl<'a> Scene<'a> {
    /// The loop head that the iteration was at last, where growth shows, unless it `follows` each
    /// step. A best transformer is always followed.
    pub fn new(moment: &Moment<'a>, follows: bool) -> Self {
        let point_of = |step: &FixpointStep| &moment.graph.points[step.point as usize];
        let history = moment.history.iter().map(|entry| entry.1);
        let head = history.clone().rfind(|step| point_of(step).is_loop_head);
        let step = head.filter(|_| !follows && !is_search(moment.step)).unwrap_or(moment.step);
        let is_here = |other: &&FixpointStep| other.point == step.point;
        // A best transformer's bounds may close in from very far away.
        let is_inner = |other: &&FixpointStep| other.kind != StepKind::Bound;
        let is_shown = |other: &&FixpointStep| is_inner(other) && (follows || is_here(other));
        let mut earlier = history.clone().filter(is_here).filter(is_inner);
        let before = earlier.rfind(|other| other.shadow != step.shadow);
        Self {
            point: point_of(step),
            step,
            before: before.map_or(&[], |step| &step.shadow),
            so_far: history.filter(is_shown).collect(),
            all: moment.visit().filter(is_shown).collect(),
        }
    }
}

/// The part of a convex polygon in which `a * x + b * y <= c` (Sutherland and Hodgman).
fn cut(polygon: &[Vertex], [a, b, c]: [f64; 3]) -> Vec<Vertex> {
    let excess = |[x, y]: Vertex| a * x + b * y - c;
    let mut kept = Vec::new();
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (here, there) = (excess(from), excess(to));
        if here <= 0.0 {
            kept.push(from);
        }
        if (here <= 0.0) != (there <= 0.0) {
            kept.push(
                [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * here / (here - there)),
            );
        }
    }
    kept
}

/// The corners of the part of a piece that is in a window.
pub fn polygon(piece: &Piece, [[left, right], [bottom, top]]: Window) -> Vec<Vertex> {
    let frame = vec![[left, bottom], [right, bottom], [right, top], [left, top]];
    piece.sides.iter().fold(frame, |polygon, side| {
        let [a, b, c] = side.map(|it| it as f64);
        cut(&polygon, [a, b, c + SLACK * (a.abs() + b.abs())])
    })
}

fn corners(piece: &Piece) -> Vec<Vertex> {
    polygon(piece, [[-EDGE, EDGE]; 2])
}

/// Whether the piece has no bound in one direction of an axis.
pub fn is_unbounded(piece: &Piece, axis: usize, is_upward: bool) -> bool {
    let sign = if is_upward { 1.0 } else { -1.0 };
    // A steep ray never gets to the side of a square, but it goes further in a larger one.
    let reach = |length: f64| {
        let corners = polygon(piece, [[-length, length]; 2]).into_iter();
        corners.map(|corner| sign * corner[axis]).fold(f64::MIN, f64::max)
    };
    reach(4.0 * EDGE) > reach(EDGE) + 1.0
}

/// The least and the greatest.
pub fn range(values: &mut dyn Iterator<Item = f64>) -> Option<[f64; 2]> {
    values.fold(None, |range, value| {
        Some(range.map_or([value; 2], |[low, high]: [f64; 2]| [low.min(value), high.max(value)]))
    })
}

/// One window for all the scenes, so that they can be compared.
pub fn window(scenes: &[Scene]) -> Window {
    let corners_of = |steps: &[&FixpointStep]| -> Vec<Vertex> {
        steps.iter().flat_map(|step| &step.shadow).flat_map(corners).collect()
    };
    let (mut all, mut so_far, mut dots) = (Vec::new(), Vec::new(), Vec::new());
    for scene in scenes {
        all.extend(corners_of(&scene.all));
        so_far.extend(corners_of(&scene.so_far));
        dots.extend(scene.point.dots.iter().map(|dot| dot.map(|it| it as f64)));
    }
    [0, 1].map(|axis| {
        let along =
            |vertices: &[Vertex]| Vec::from_iter(vertices.iter().map(|it| it[axis].round()));
        span(&along(&all), &along(&so_far), &along(&dots))
    })
}

/// The stretch of one axis to show, given the corners of all shapes, those so far, and the dots.
fn span(all: &[f64], so_far: &[f64], dots: &[f64]) -> [f64; 2] {
    let within = |values: &[f64], limit: f64| -> Vec<f64> {
        values.iter().copied().filter(|value| value.abs() < limit).collect()
    };
    let near = within(dots, NEAR);
    let shown = if 4 * near.len() >= dots.len() { near } else { within(dots, FAR) };
    let [least, most] = range(&mut within(all, FAR).into_iter().chain(shown))
        .or_else(|| range(&mut within(all, EDGE / 2.0).into_iter().chain(dots.iter().copied())))
        .unwrap_or([0.0, 0.0]);
    let reached = range(&mut so_far.iter().map(|value| value.max(least).min(most)));
    let [low, high] = match reached.filter(|_| most - least > SHORT) {
        Some([low, high]) => {
            let high = high.max(low + SHORTEST).min(most);
            [low.min(high - SHORTEST), high]
        }
        None => [least, most],
    };
    let margin = ((high - low) / 10.0).max(1.0).max((4.0 - (high - low)) / 2.0);
    [low - margin, high + margin]
}

/// The integers in a range that leave this remainder, unless there are more than `most`.
pub fn multiples([low, high]: [f64; 2], [modulus, remainder]: [i64; 2], most: u32) -> Vec<f64> {
    let (modulus, remainder) = (modulus.max(1) as f64, remainder as f64);
    let first = ((low - remainder) / modulus).ceil();
    let count = ((high - remainder) / modulus).floor() - first + 1.0;
    let count = if count > most.into() { 0 } else { count as u32 };
    (0..count).map(|index| (first + f64::from(index)) * modulus + remainder).collect()
}

/// A few round values along an axis.
pub fn ticks([low, high]: [f64; 2], most: u32) -> Vec<f64> {
    let mut steps = (0..19).flat_map(|power| [1, 2, 5].map(|it| it * 10_i64.pow(power)));
    let step = steps.find(|&step| (high - low) / (step as f64) < most.into());
    multiples([low, high], [step.unwrap_or(i64::MAX), 0], most)
}

/// The points of a piece's lattice, as strokes: one for each point if they are few, and else one
/// for each column or row. None if it has no lattice, or one too fine to see.
pub fn lattice(piece: &Piece, window: Window) -> Vec<[Vertex; 2]> {
    const MOST_POINTS: usize = 900;
    const MOST_LINES: u32 = 64;
    let shape = polygon(piece, window);
    let lines = |axis: usize| -> Vec<[Vertex; 2]> {
        let values = multiples(window[axis], piece.congruences[axis], MOST_LINES).into_iter();
        let line = |value: f64| {
            let [a, b] = [[1.0, 0.0], [0.0, 1.0]][axis];
            let slice = cut(&cut(&shape, [a, b, value + SLACK]), [-a, -b, SLACK - value]);
            let ends = range(&mut slice.iter().map(|corner| corner[1 - axis]))?;
            Some(ends.map(|end| if axis == 0 { [value, end] } else { [end, value] }))
        };
        values.filter_map(line).collect()
    };
    let Some(axis) =
        (0..2).filter(|&axis| piece.congruences[axis][0] > 1).find(|&axis| !lines(axis).is_empty())
    else {
        return Vec::new();
    };
    let (lines, across) = (lines(axis), 1 - axis);
    let rungs = multiples(window[across], piece.congruences[across], MOST_LINES);
    let mut points = Vec::new();
    for [from, to] in &lines {
        for &value in rungs.iter().filter(|value| (from[across]..=to[across]).contains(value)) {
            let mut point = *from;
            point[across] = value;
            points.push([point; 2]);
        }
    }
    if rungs.is_empty() || points.len() > MOST_POINTS { lines } else { points }
}

/// A shadow in words, for those who cannot see it.
pub fn describe(shadow: &[Piece], axes: &[String; 2]) -> String {
    let side = |&[a, b, c]: &[i64; 3]| {
        let is_flipped = a < 0 || a == 0 && b < 0;
        let [a, b, c] = [a, b, c].map(|it| if is_flipped { it.saturating_neg() } else { it });
        let term = |factor: i64, name: &String| match factor.unsigned_abs() {
            0 => String::new(),
            1 => name.clone(),
            factor => format!("{factor} * {name}"),
        };
        let sign = if a == 0 || b == 0 { "" } else { [" + ", " - "][usize::from(b < 0)] };
        let relation = if is_flipped { ">=" } else { "<=" };
        format!("{}{sign}{} {relation} {c}", term(a, &axes[0]), term(b, &axes[1]))
    };
    let piece = |piece: &Piece| {
        let congruences = piece.congruences.iter().zip(axes).filter(|(it, _)| it[0] > 1);
        let congruences =
            congruences.map(|([modulus, rest], name)| format!("{name} is {rest} modulo {modulus}"));
        let facts: Vec<String> = piece.sides.iter().map(side).chain(congruences).collect();
        if facts.is_empty() { "any values".into() } else { facts.join(", ") }
    };
    shadow.iter().map(piece).collect::<Vec<_>>().join("; or ")
}

#[cfg(test)]
mod tests {
    use super::*;

    const WINDOW: Window = [[-1.0, 7.0], [-1.0, 3.0]];

    fn piece(sides: &[[i64; 3]]) -> Piece {
        Piece { sides: sides.to_vec(), congruences: [[1, 0]; 2] }
    }

    fn rounded(vertices: Vec<Vertex>) -> Vec<[i64; 2]> {
        let mut all = Vec::from_iter(vertices.iter().map(|it| it.map(|it| it.round() as i64)));
        all.sort_unstable();
        all.dedup();
        all
    }

    #[test]
    fn a_triangle_a_line_and_a_point_have_their_corners() {
        let triangle = piece(&[[0, -1, 0], [-1, 1, 0], [1, 0, 2]]);
        assert_eq!(rounded(corners(&triangle)), [[0, 0], [2, 0], [2, 2]]);
        assert_eq!(
            rounded(polygon(&piece(&[[1, -2, 1], [-1, 2, -1]]), WINDOW)),
            [[-1, -1], [7, 3]]
        );
        let point = piece(&[[1, 0, 5], [-1, 0, -5], [0, 1, 9], [0, -1, -9]]);
        assert_eq!(rounded(corners(&point)), [[5, 9]]);
        assert_eq!(rounded(polygon(&point, WINDOW)), [[0; 2]; 0]);
    }

    #[test]
    fn a_steep_ray_is_unbounded_on_both_axes_and_a_type_is_a_bound() {
        let ray = piece(&[[-1, 0, 0], [3, -1, 0], [-3, 1, 0]]);
        let directions = [(0, true), (1, true), (0, false), (1, false)];
        assert_eq!(directions.map(|it| is_unbounded(&ray, it.0, it.1)), [true, true, false, false]);
        assert!(!is_unbounded(&piece(&[[1, 0, u32::MAX.into()]]), 0, true));
    }

    #[test]
    fn a_long_axis_grows_with_the_shape_and_ignores_a_types_limit() {
        let all = [0.0, 1.0, 1000.0, 2147483646.0, EDGE];
        assert_eq!(span(&all, &all[..2], &[0.0, 500.0]), [-1.2, 13.2]);
        assert_eq!(span(&all, &all, &[0.0, 500.0]), [-100.0, 1100.0]);
        assert_eq!(span(&[0.0, 10.0], &[0.0], &[3.0, 4.0, 9e8]), [-1.0, 11.0]);
        assert_eq!(span(&[], &[], &[]), [-2.0, 2.0]);
    }

    #[test]
    fn a_lattice_is_points_or_else_lines() {
        let odd =
            Piece { congruences: [[2, 1], [1, 0]], ..piece(&[[0, -1, 0], [-1, 1, -2], [1, 0, 5]]) };
        let starts = |window| rounded(lattice(&odd, window).iter().map(|it| it[0]).collect());
        assert_eq!(starts(WINDOW), [[3, 0], [3, 1], [5, 0], [5, 1], [5, 2], [5, 3]]);
        assert_eq!(starts([[0.0, 9.0], [0.0, 1e6]]), [[3, 0], [5, 0]]);
        assert!(lattice(&piece(&[]), WINDOW).is_empty());
        let text = describe(&[odd, piece(&[])], &["i".into(), "j".into()]);
        assert_eq!(text, "j >= 0, i - j >= 2, i <= 5, i is 1 modulo 2; or any values");
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!(ticks([-10.0, 110.0], 6), [0.0, 50.0, 100.0]);
        assert_eq!(ticks([-1.5, 2.0], 6), [-1.0, 0.0, 1.0, 2.0]);
    }
}
