//! The command line: parsing, printing and exit codes.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use serde::Serialize;

use crate::{Error, augment, learn, summary};

/// Builds training sets for C/C++ vulnerability detectors
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Print the summary as JSON on stdout, and nothing else there
    #[arg(long, global = true, help_heading = "General")]
    json: bool,

    /// How many threads to use; the output is the same for any number [default: one for each core]
    #[arg(long, global = true, value_name = "N", help_heading = "General")]
    threads: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
enum Command {
    /// Make vulnerable rows from benign functions, and write a set that is ready to train on
    #[command(
        after_help = "Example:\n  vulsmith augment train.jsonl -n 5000 --exclude test.jsonl -o augmented.jsonl"
    )]
    Augment(augment::Options),
    /// Learn flaw patterns, and where to apply them, from real fixes
    #[command(
        after_help = "Examples:\n  vulsmith learn pairs.jsonl --valid valid.jsonl -o my.model\n  vulsmith learn --show\n  vulsmith learn --model my.model --test test.jsonl"
    )]
    Learn(learn::Options),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(cli.threads.map_or(0, NonZeroUsize::get))
        .build();
    let result = pool
        .map_err(|error| Error::Usage(format!("cannot start threads: {error}")))
        .and_then(|pool| pool.install(|| cli.run()));
    result.unwrap_or_else(|error| {
        complain("error", &error);
        error.hint().into_iter().for_each(|hint| complain("hint", &hint));
        ExitCode::from(error.exit_code())
    })
}

impl Cli {
    fn run(&self) -> Result<ExitCode, Error> {
        match &self.command {
            Command::Augment(options) => {
                let summary = augment::run(options)?;
                let code = self.print(&summary, &summary.samples.join("\n"));
                let shortfall = summary.shortfall(options);
                shortfall.iter().for_each(|shortfall| complain("error", shortfall));
                Ok(if shortfall.is_some() { ExitCode::FAILURE } else { code })
            }
            Command::Learn(options) => {
                let summary = learn::run(options)?;
                Ok(self.print(&summary, &summary.listing()))
            }
        }
    }

    /// Prints `shown` on stdout and the summary on stderr, or only JSON.
    fn print(&self, summary: &impl Serialize, shown: &str) -> ExitCode {
        let printed = if self.json {
            writeln!(io::stdout(), "{:#}", serde_json::json!(summary))
        } else {
            let printed = write!(io::stdout(), "{shown}");
            printed.and(write!(io::stderr(), "{}", summary::to_text(summary)))
        };
        match printed {
            // A reader such as `head` may stop early.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                complain("error", &format!("cannot print: {error}"));
                ExitCode::FAILURE
            }
            _ => ExitCode::SUCCESS,
        }
    }
}

fn complain(level: &str, message: &dyn std::fmt::Display) {
    _ = writeln!(io::stderr(), "{level}: {message}");
}
