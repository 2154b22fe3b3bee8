//! Finds the code in a reply.

use itertools::Itertools;
use vulsmith_code::{Header, Tokens, functions_in};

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
    let outside =
        parts.iter().flat_map(|part| whole_functions(&code(without_language(part)))).collect_vec();
    if outside.is_empty() { whole_functions(answer) } else { outside }
}

fn whole_functions(code: &str) -> Vec<String> {
    let is_whole = |text: &&str| {
        let tokens = Tokens::new(text);
        // A loop that a macro heads is a statement, quoted without its function.
        Header::of(&tokens).is_some_and(|header| {
            header.is_whole(&tokens) && !tokens.text(header.name).contains("for_each")
        })
    };
    functions_in(code).into_iter().filter(is_whole).map(str::to_owned).collect()
}

/// A block without the `c` or `cpp` after its fence. Some models start the code right there.
fn without_language(block: &str) -> &str {
    let (first, rest) = block.split_once(char::is_whitespace).unwrap_or((block, ""));
    let is_code =
        first.is_empty() || first.contains(['(', '*', '/']) && !first.eq_ignore_ascii_case("c/c++");
    let stands_alone = block[first.len()..].trim_start_matches([' ', '\r']).starts_with('\n');
    let is_language = matches!(first.to_ascii_lowercase().as_str(), "c" | "cpp" | "c++");
    if is_language
        || (stands_alone
            && !is_code
            && Tokens::new(first)
                .iter()
                .all(|token| token.kind != vulsmith_code::TokenKind::Keyword))
    {
        rest
    } else {
        block
    }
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
