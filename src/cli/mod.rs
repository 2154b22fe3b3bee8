//! The command line: parsing, printing and exit codes.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::{Error, Report, audit, augment, convert, curate, evaluate, learn};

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
    Augment(Box<augment::Options>),
    /// Learn flaw patterns, and where to apply them, from real fixes
    #[command(
        after_help = "Examples:\n  vulsmith learn pairs.jsonl --valid valid.jsonl -o my.model\n  vulsmith learn --show\n  vulsmith learn --model my.model --test test.jsonl"
    )]
    Learn(learn::Options),
    /// Take labelled functions from the fix commits of local git repositories
    #[command(
        after_help = "Example:\n  vulsmith mine tcpdump --advisories cves.zip -o mined.jsonl"
    )]
    Mine(crate::mine::Options),
    /// Write any dataset as JSON Lines, CSV or Parquet, with its fixes and flaw lines
    #[command(after_help = "Example:\n  vulsmith convert MSR_data_cleaned.csv -o bigvul.parquet")]
    Convert(convert::Options),
    /// Find duplicates, contradictory labels, leaks and shortcuts
    #[command(
        after_help = "Example:\n  vulsmith audit train.jsonl --test test.jsonl --html audit.html --fail-on leakage"
    )]
    Audit(audit::Options),
    /// Clean labels and split without leaks, by PrimeVul's recipe
    #[command(after_help = "Example:\n  vulsmith curate CVEfixes.db megavul.json -o curated")]
    Curate(curate::Options),
    /// Write each function's syntax, control flow and data flow as a graph
    #[command(
        after_help = "Example:\n  vulsmith graph train.jsonl -o graphs.jsonl --vectors tokens.txt"
    )]
    Graph(crate::graph::Options),
    /// Train a detector, and choose its threshold
    #[command(
        after_help = "Example:\n  vulsmith train train.jsonl --valid valid.jsonl -o fast.model"
    )]
    Train(crate::train::Options),
    /// Score every function with a trained detector
    #[command(after_help = "Example:\n  vulsmith predict fast.model test.jsonl -o predictions.txt")]
    Predict(crate::predict::Options),
    /// Measure any detector's predictions, beside the baselines that it has to beat
    #[command(
        after_help = "Example:\n  vulsmith evaluate test.jsonl predictions.txt --pairs test_paired.jsonl"
    )]
    Evaluate(evaluate::Options),
    /// Find out whether added rows help a detector, against the controls that they have to beat
    #[command(after_help = "Example:\n  vulsmith experiment experiments/tiny.toml -o results")]
    Experiment(crate::experiment::Options),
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
        Ok(match &self.command {
            Command::Augment(options) => self.print(&augment::run(options)?),
            Command::Learn(options) => self.print(&learn::run(options)?),
            Command::Mine(options) => self.print(&crate::mine::run(options)?),
            Command::Convert(options) => self.print(&convert::run(options)?),
            Command::Audit(options) => self.print(&audit::run(options)?),
            Command::Curate(options) => self.print(&curate::run(options)?),
            Command::Graph(options) => self.print(&crate::graph::run(options)?),
            Command::Train(options) => self.print(&crate::train::run(options)?),
            Command::Predict(options) => self.print(&crate::predict::run(options)?),
            Command::Evaluate(options) => self.print(&evaluate::run(options)?),
            Command::Experiment(options) => self.print(&crate::experiment::run(options)?),
        })
    }

    /// Prints the details on stdout and the counts on stderr, or only JSON.
    fn print(&self, report: &impl Report) -> ExitCode {
        let printed = if self.json {
            writeln!(io::stdout(), "{:#}", serde_json::json!(report))
        } else {
            write!(io::stdout(), "{}", inert(&report.details())).and(write!(
                io::stderr(),
                "{}",
                report.brief()
            ))
        };
        // A reader such as `head` may stop early.
        let unprinted = printed.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
        match unprinted.map(|error| format!("cannot print: {error}")).or_else(|| report.failure()) {
            Some(failure) => {
                complain("error", &failure);
                ExitCode::FAILURE
            }
            None => ExitCode::SUCCESS,
        }
    }
}

/// A group of options as the command line has them when none is given.
pub(crate) fn defaults<T: clap::Args>() -> T {
    let matches = T::augment_args(clap::Command::new("")).get_matches_from([""]);
    T::from_arg_matches(&matches).expect("the group has no required option")
}

/// `text` without control characters. It may quote a stranger's data, which must not steer the terminal.
fn inert(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
}

fn complain(level: &str, message: &dyn std::fmt::Display) {
    _ = writeln!(io::stderr(), "{level}: {}", inert(&message.to_string()));
}
