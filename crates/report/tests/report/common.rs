//! Tables, pages and charts.

use postroad_report::*;

const MARKUP: &str = "</script><img src=\"x\">";

fn sample() -> Table {
    let mut table = Table::new(["Name", "Size\n(bytes)"]);
    table.row([
        Cell::text("=1+1"),
        Cell::number(-12345.678, 1).band(Band::Bad),
    ]);
    table.row([Cell::text("車|\x1b,"), Cell::missing()]);
    table
}

#[test]
fn a_table_is_aligned_and_inert_on_the_terminal() {
    let lines = [
        "                 Size",
        "Name          (bytes)",
        "──────────  ─────────",
        "=1+1        -12,345.7",
        "車|\\u{1b},          –",
    ];
    assert_eq!(sample().to_terminal(false), lines.join("\n") + "\n");
}

#[test]
fn csv_has_full_numbers_and_no_formulas() {
    assert_eq!(
        sample().to_csv(),
        "Name,Size (bytes)\n'=1+1,-12345.678\n\"車|\x1b,\",\n"
    );
}

#[test]
fn markdown_cells_cannot_break_the_table() {
    assert!(
        sample()
            .to_markdown()
            .ends_with("| --- | ---: |\n| =1+1 | -12,345.7 |\n| 車\\|\\\\u{1b}, | – |\n")
    );
}

#[test]
fn numbers_are_rounded_without_misleading() {
    assert_eq!(number::fixed(1234567.0, 0), "1,234,567");
    assert_eq!(number::fixed(-0.001, 1), "0.0");
    assert_eq!(
        [0.012345, 1.5, 1234.6].map(number::short),
        ["0.0123", "1.5", "1235"]
    );
    assert_eq!(
        [0.0, 1e-5, 0.99999, 1.0].map(|ratio| number::percent(ratio, 1)),
        ["0.0%", "<0.1%", ">99.9%", "100.0%"]
    );
}

#[test]
fn text_stays_text_everywhere_on_a_page() {
    let axis = || Axis::linear(MARKUP).reference(1.0, MARKUP);
    let mut page = Page::new(MARKUP, MARKUP);
    page.section(MARKUP)
        .section(MARKUP)
        .section(MARKUP)
        .paragraph(MARKUP)
        .code(MARKUP)
        .list([MARKUP]);
    page.table(Table::new([MARKUP]).row([MARKUP]));
    page.chart(BarChart::stacked(MARKUP, axis(), [MARKUP; 2]).row(MARKUP, [1.0, 2.0]));
    page.chart(LineChart::new(MARKUP, axis(), axis()).series(Series::new(MARKUP, [(1.0, 1.0)])));
    page.script("", "data", &MARKUP.into());
    let html = page.finish();
    assert!(!html.contains("<img"));
    assert_eq!(html.matches("</script>").count(), 2);
}

#[test]
fn charts_draw_any_numbers() {
    let awkward = [
        0.0,
        -1.0,
        1e-320,
        5.0,
        f64::MAX,
        f64::MIN,
        f64::NAN,
        f64::INFINITY,
    ];
    for axis in [Axis::linear("a"), Axis::percent("a"), Axis::log("a")] {
        for (a, b) in awkward.into_iter().flat_map(|a| awkward.map(|b| (a, b))) {
            let series = Series::new("s", [(a, b), (b, a)]).band([(a, a, b)]);
            let lines = LineChart::new("t", axis.clone(), axis.clone())
                .series(series)
                .to_html();
            let bars = BarChart::stacked("t", axis.clone(), ["x", "y"])
                .row("r", [a, b])
                .to_html();
            assert!(
                !lines.as_str().contains("NaN") && !bars.as_str().contains("NaN"),
                "{a} {b}"
            );
        }
    }
}
