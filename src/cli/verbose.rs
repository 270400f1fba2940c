//! `--verbose`: prints what the other modules tell `tracing`.

use std::fmt;

use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, SubscriberExt};

use super::terminal;
use crate::process::Secrets;
use crate::report::plain;

/// A command line can name thousands of tests.
const LONGEST_LINE: usize = 4000;

#[derive(clap::Args)]
pub struct Verbosity {
    /// Tell of every command that is started, and every file that is read or passed over
    #[arg(long, short, global = true, help_heading = "Diagnosis")]
    verbose: bool,
}

impl Verbosity {
    pub fn apply(&self) {
        if !self.verbose {
            return;
        }
        // Only our own events, because those of the HTTP libraries hold requests' headers.
        let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::DEBUG);
        let printer = Printer { secrets: Secrets::among(Secrets::inherited()) };
        let subscriber = tracing_subscriber::registry().with(ours).with(printer);
        // This fails only if the flag has been given twice.
        _ = tracing::subscriber::set_global_default(subscriber);
    }
}

pub fn is_on() -> bool {
    tracing::enabled!(Level::DEBUG)
}

struct Printer {
    secrets: Secrets,
}

impl<S: Subscriber> Layer<S> for Printer {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        event.record(&mut |_: &Field, message: &dyn fmt::Debug| {
            let message = self.secrets.mask(&format!("{message:?}"));
            terminal::say(&format!("verbose: {}", plain::line(&message, LONGEST_LINE)));
        });
    }
}
