//! PrimeVul's hygiene: [`audit`] finds what is wrong with a dataset, and [`curate`] mends it.

pub mod audit;
pub mod curate;

use vulsmith_code::{Header, Tokens};

/// The name of the function that `tokens` define, if they are one whole function.
fn whole_function_name<'t>(tokens: &Tokens<'t>) -> Option<&'t str> {
    Header::of(tokens)
        .filter(|header| header.is_whole(tokens))
        .map(|header| tokens.text(header.name))
}
