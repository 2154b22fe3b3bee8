//! Tells rows that are not C or C++. Only what a row says about itself counts.

use crate::Row;

const C_AND_CPP: [&str; 10] =
    ["c", "c++", "cpp", "cc", "cxx", "h", "hpp", "c/c++", "c_cpp", "unknown"];

#[rustfmt::skip]
const OTHER_EXTENSIONS: [&str; 17] =
    ["py", "java", "js", "jsx", "ts", "tsx", "php", "rb", "go", "rs", "cs", "swift", "kt", "scala", "pl", "lua", "sh"];

pub(super) fn says_it_is_not_c(row: &Row) -> bool {
    let is_in = |list: &[&str], text: &str| list.iter().any(|item| item.eq_ignore_ascii_case(text));
    let extension = row.text("file_name").and_then(|name| Some(name.rsplit_once('.')?.1));
    match ["lang", "language", "programming_language"].iter().find_map(|column| row.text(column)) {
        // CVEfixes guesses its languages, and takes some C for Objective-C.
        Some(language) if language.starts_with("Objective") => {
            !extension.is_some_and(|extension| is_in(&C_AND_CPP, extension))
        }
        Some(language) => !is_in(&C_AND_CPP, language),
        None => extension.is_some_and(|extension| is_in(&OTHER_EXTENSIONS, extension)),
    }
}
