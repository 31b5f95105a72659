//! Two panels as SVG: our curves, and how far each is from its reference.

use std::fmt::{self, Write};
use std::ops::Range;

use crate::references::{Curve, Point};

const COLOURS: [&str; 9] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#882255",
    "#999933",
];
const WIDTH: f64 = 380.0;
const HEIGHT: f64 = 240.0;
const TOP: f64 = 60.0;
const RANGE_M: f64 = 500.0;

struct Panel {
    left: f64,
    title: &'static str,
    values: Range<f64>,
    value: fn(&Point) -> f64,
}

const PANELS: [Panel; 2] = [
    Panel {
        left: 55.0,
        title: "Messages delivered in Postroad",
        values: 0.0..1.0,
        value: |point| point.ours,
    },
    Panel {
        left: 505.0,
        title: "Postroad minus the reference",
        values: -0.1..0.1,
        value: |point| point.ours - point.reference,
    },
];

pub fn svg(title: &str, curves: &[&Curve]) -> Result<String, fmt::Error> {
    let legend_top = TOP + HEIGHT + 62.0;
    let height = legend_top + 20.0 * curves.len().div_ceil(3) as f64;
    let mut svg = String::new();
    writeln!(
        svg,
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 910 {height}" font-family="sans-serif" font-size="12">"#
    )?;
    writeln!(svg, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
    writeln!(
        svg,
        r#"<text x="55" y="22" font-size="15" font-weight="bold">{title}</text>"#
    )?;
    for panel in &PANELS {
        panel.draw(&mut svg, curves)?;
    }
    for (index, (curve, colour)) in curves.iter().zip(COLOURS.iter().cycle()).enumerate() {
        let (x, y) = (
            55 + 285 * (index % 3),
            legend_top + 20.0 * (index / 3) as f64,
        );
        writeln!(
            svg,
            r#"<path d="M{x} {}h20" stroke="{colour}" stroke-width="3"/>"#,
            y - 4.0
        )?;
        writeln!(svg, r#"<text x="{}" y="{y}">{}</text>"#, x + 26, curve.name)?;
    }
    Ok(svg + "</svg>\n")
}

impl Panel {
    fn draw(&self, svg: &mut String, curves: &[&Curve]) -> fmt::Result {
        let Self {
            left,
            title,
            values,
            ..
        } = self;
        let x = |distance_m: f64| left + WIDTH * distance_m / RANGE_M;
        let y = |value: f64| TOP + HEIGHT * (values.end - value) / (values.end - values.start);
        writeln!(svg, r#"<text x="{left}" y="{}">{title}</text>"#, TOP - 12.0)?;
        for step in 0..=4 {
            let value = values.start + (values.end - values.start) * f64::from(step) / 4.0;
            writeln!(
                svg,
                r##"<path d="M{left} {:.1}h{WIDTH}" stroke="#ccc"/>"##,
                y(value)
            )?;
            writeln!(
                svg,
                r#"<text x="{}" y="{:.1}" text-anchor="end">{value:.2}</text>"#,
                left - 6.0,
                y(value) + 4.0
            )?;
        }
        for distance_m in (0..=5).map(|step| f64::from(step) * 100.0) {
            let (x, y) = (x(distance_m), TOP + HEIGHT + 18.0);
            writeln!(
                svg,
                r#"<text x="{x}" y="{y}" text-anchor="middle">{distance_m} m</text>"#
            )?;
        }
        for (curve, colour) in curves.iter().zip(COLOURS.iter().cycle()) {
            let place =
                |point: &Point| format!("{:.1},{:.1}", x(point.distance_m), y((self.value)(point)));
            let points = curve.points.iter().map(place).collect::<Vec<_>>().join(" ");
            writeln!(
                svg,
                r#"<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="1.6"/>"#
            )?;
        }
        Ok(())
    }
}
