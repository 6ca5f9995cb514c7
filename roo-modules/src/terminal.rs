//! How job programs and the `roo` command speak to their user.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar of `steps` steps, which shows on a terminal only and goes away when it is dropped.
pub fn progress_bar(steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {msg}, {eta} left");
    ProgressBar::new(steps).with_style(style.expect("a valid template")).with_finish(ProgressFinish::AndClear)
}

/// Prints the log to standard error, unless the program has set up a logger of its own.
#[cfg(feature = "logger")]
pub fn start_logging() {
    use std::io::Write;

    let mut logger = env_logger::Builder::from_env(env_logger::Env::default().default_filter_or("info"));
    logger.format(|out, record| match record.level() {
        log::Level::Warn => writeln!(out, "warning: {}", record.args()),
        level => writeln!(out, "{}: {}", level.as_str().to_lowercase(), record.args()),
    });
    let _ = logger.try_init();
}

/// Makes a write past `ulimit -f` fail with an error, where by default it kills the process.
#[cfg(feature = "logger")]
pub fn survive_file_size_limit() {
    // A handler that does nothing is enough. Child processes would inherit an ignored signal.
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
}

/// `1 event`, or `2 events`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
