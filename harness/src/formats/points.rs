//! Point files, which map editors draw as a line and lead their camera along.

use std::fmt::Write;

/// How far before a lone point its line starts.
const APPROACH: [f32; 3] = [-48.0, -48.0, 48.0];

/// The text of a `.pts` file: a line of `X Y Z` for each point. Repeated points, and those that are
/// not finite, are left out.
///
/// TrenchBroom refuses a file with fewer than two different points, so a lone one gets a short line
/// that leads down to it.
pub fn point_file(points: impl IntoIterator<Item = [f32; 3]>) -> String {
    let is_finite = |point: &[f32; 3]| point.iter().all(|part| part.is_finite());
    // Points that are a hair apart would give the camera no direction.
    let rounded = |point: [f32; 3]| point.map(|part| (part * 10.0).round() / 10.0 + 0.0);
    let mut points = Vec::from_iter(points.into_iter().map(rounded).filter(is_finite));
    points.dedup();
    if let [only] = points[..] {
        points.insert(0, [0, 1, 2].map(|axis| only[axis] + APPROACH[axis]));
    }
    let mut text = String::new();
    for [x, y, z] in points {
        _ = writeln!(text, "{x} {y} {z}");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::point_file;

    #[test]
    fn each_new_finite_point_is_a_line_of_plain_numbers() {
        let points = [
            [-9.3e-9, 223.96875, 24.0],
            [0.0, 224.0, 24.0],
            [f32::NAN, 0.0, 0.0],
            [-1.5, 2.0, 3.0],
        ];
        assert_eq!(point_file(points), "0 224 24\n-1.5 2 3\n");
    }

    #[test]
    fn a_lone_point_gets_a_line_that_leads_to_it() {
        assert_eq!(point_file([[0.0; 3]; 2]), "-48 -48 48\n0 0 0\n");
    }
}
