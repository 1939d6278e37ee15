//! Comparing a benchmark's figures with their targets.

use std::process::ExitCode;

/// Prints each figure against its target, and counts the misses.
#[derive(Default)]
pub(crate) struct TargetChecker {
    missed: usize,
}

impl TargetChecker {
    pub(crate) fn at_least(&mut self, what: &str, figure: f64, target: f64) {
        self.report(what, figure, format!("at least {target}"), figure >= target);
    }

    pub(crate) fn at_most(&mut self, what: &str, figure: f64, target: f64) {
        self.report(what, figure, format!("at most {target}"), figure <= target);
    }

    /// A failure if any target was missed.
    pub(crate) fn exit_code(&self) -> ExitCode {
        if self.missed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }

    fn report(&mut self, what: &str, figure: f64, target: String, is_met: bool) {
        self.missed += usize::from(!is_met);
        println!("{} {what}: {figure:.2} ({target})", if is_met { "ok    " } else { "MISSED" });
    }
}
