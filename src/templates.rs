//! Pages and Markdown from templates, in which users' text stays text.

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, escape_formatter};

/// The characters that can start Markdown's inline syntax, or end a table's cell.
const MARKDOWN_SYNTAX: &str = "\\`*_[]<>|&#~$@:";

/// Templates that are escaped as their names say: `.html` or `.md`. A page includes `page.html`,
/// which forbids scripts and fetches, and has the styles that pages share.
pub(crate) fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
    environment.set_syntax(syntax.expect("the delimiters are the default ones"));
    environment.add_template("page.html", include_str!("page.html")).expect("it has no tags");
    environment.set_formatter(|output, state, value| match value.as_str() {
        Some(text) if state.name().ends_with(".md") && !value.is_safe() => {
            Ok(output.write_str(&as_markdown(text))?)
        }
        _ => escape_formatter(output, state, value),
    });
    environment
}

/// `text` on one line, where Markdown shows it as it is.
fn as_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        escaped.extend(MARKDOWN_SYNTAX.contains(character).then_some('\\'));
        escaped.push(if character.is_control() { ' ' } else { character });
    }
    escaped
}
