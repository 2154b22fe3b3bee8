//! Finds the code in a reply.

use itertools::Itertools;
use vulsmith_code::{Header, Span, Tokens, functions_in};

const FENCE: &str = "```";

/// No declaration has this many plain words in a row.
const WORDS_OF_A_SENTENCE: usize = 7;

/// The whole functions in `answer`, in order: those in code blocks, or else those between its sentences.
pub fn functions_in_reply(answer: &str) -> Vec<String> {
    let parts = answer.split(FENCE).collect_vec();
    let blocks = parts.iter().skip(1).step_by(2).map(|block| without_language(block));
    let fenced = blocks.flat_map(whole_functions).collect_vec();
    if !fenced.is_empty() {
        return fenced;
    }
    // A fence may be missing, or its half.
    let code = |part: &str| {
        part.split_inclusive('\n').map(|line| if is_prose(line) { ";\n" } else { line }).join("")
    };
    parts.iter().flat_map(|part| whole_functions(&code(without_language(part)))).collect()
}

fn whole_functions(code: &str) -> Vec<String> {
    let whole = |text: &str| {
        let tokens = Tokens::new(text);
        Header::of(&tokens).filter(|header| header.is_whole(&tokens))?;
        // A caption such as `Result:` is not part of the header.
        let start = if tokens.text(1) == ":" && tokens.text(2) != ":" { 2 } else { 0 };
        Some(tokens.slice(Span::new(start, tokens.len())).to_owned())
    };
    functions_in(code).into_iter().filter_map(whole).collect()
}

/// A block without the `c` or `cpp` after its fence. Some models start the code right there.
fn without_language(block: &str) -> &str {
    let (first, rest) = block.split_once(char::is_whitespace).unwrap_or((block, ""));
    let is_alone = block[first.len()..].trim_start_matches([' ', '\r']).starts_with('\n');
    let is_name =
        first.to_ascii_lowercase().split('/').all(|name| matches!(name, "c" | "cpp" | "c++"));
    let is_other_name =
        is_alone && matches!(Tokens::new(first)[..], [word] if word.is_identifier());
    if is_name || is_other_name { rest } else { block }
}

fn is_prose(line: &str) -> bool {
    let text = line.trim();
    let is_comment = text.contains("/*")
        || text.contains("*/")
        || text.contains("//")
        || text.starts_with('*') && !text.starts_with("**");
    if is_comment
        || line.starts_with(char::is_whitespace)
        || text.ends_with([';', '{', '}', ',', '\\'])
    {
        return false;
    }
    let words = text.split_whitespace().collect_vec();
    let is_plain = |word: &&str| word.chars().all(char::is_alphabetic);
    let is_markdown = text.contains('`')
        || text.starts_with("**")
        || text.starts_with("# ") && text[2..].starts_with(char::is_uppercase)
        || text.starts_with("##");
    is_markdown
        || (words.len() > 1
            && text.ends_with(['.', ':', '!'])
            && text.starts_with(char::is_uppercase)
            && !text.contains("::"))
        || words.split(|word| !is_plain(word)).any(|run| run.len() >= WORDS_OF_A_SENTENCE)
}
