//! Progress bars, on standard error. They show only on a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Returns a progress bar that is cleared when it finishes. `counts` is the part of the template that follows the bar.
pub(crate) fn bar(length: u64, counts: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{wide_bar}} {counts}, {{eta}} left"));
    ProgressBar::new(length).with_style(style.expect("the templates are ours")).with_finish(ProgressFinish::AndClear)
}
