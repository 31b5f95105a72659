//! Progress on standard error. It shows only on a terminal, and is wiped when dropped.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar of `steps` steps; advance it with `inc` or `set_position`.
pub fn bar(steps: u64, message: impl Into<String>) -> ProgressBar {
    let template = "{bar:32.cyan/dim} {percent:>3}%  {eta:>3} left  {wide_msg}";
    styled(ProgressBar::new(steps), template, message.into())
}

/// For work of unknown length.
pub fn spinner(message: impl Into<String>) -> ProgressBar {
    styled(
        ProgressBar::new_spinner(),
        "{spinner} {elapsed:>3}  {wide_msg}",
        message.into(),
    )
}

fn styled(bar: ProgressBar, template: &str, message: String) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates above are valid");
    let bar = bar
        .with_style(style)
        .with_message(message)
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}
