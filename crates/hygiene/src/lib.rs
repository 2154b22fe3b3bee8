//! PrimeVul's hygiene: [`audit`] finds what is wrong with a dataset, and [`curate`] mends it.

pub mod audit;
pub mod curate;
mod diversity;

pub use diversity::Diversity;
use vulsmith_code::{Header, Tokens};

/// Whether `tokens` are one whole function.
fn is_whole_function(tokens: &Tokens) -> bool {
    Header::of(tokens).is_some_and(|header| header.is_whole(tokens))
}

/// The name of the function that `tokens` define, if they have a header.
fn function_name<'t>(tokens: &Tokens<'t>) -> Option<&'t str> {
    Header::of(tokens).map(|header| tokens.text(header.name))
}
