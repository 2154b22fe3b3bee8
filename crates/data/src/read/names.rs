//! Gives columns their usual names, whatever their letter case, and applies the user's renamings.

use std::path::Path;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::formats;
use crate::Reading;
use crate::table::{Cells, Header, cells};

/// The columns that mean something to us. They are recognised in any letter case.
const MEANINGFUL: &str = "idx,func,target,func_after,flaw_lines,project,commit_id,commit_date,file_name,cve,cve_desc,\
    cwe,origin,source,source_idx,label_rule,func_before,id,index,code,lang,language,programming_language,CVE ID,CWE ID,\
    vul,Unnamed: 0,processed_func,flaw_line,flaw_line_index,is_vul,cve_id,cwe_ids,repo_name,commit_hash,file_path,\
    func_src_before,func_src_after,commit_link,vul_type";

/// The published datasets' other columns. A user's `score` is not Big-Vul's `Score`, so these are
/// only restored from a header in capitals.
const PUBLISHED: &str = "Access Gained,Attack Origin,Authentication Required,Availability,CVE Page,Complexity,\
    Confidentiality,Integrity,Known Exploits,Publish Date,Score,Summary,Update Date,Vulnerability Classification,\
    add_lines,codeLink,commit_message,del_lines,files_changed,lines_after,lines_before,parentID,patch,project_after,\
    project_before,vul_func_with_fix,project_url,commit_url,func_hash,file_hash,nvd_url,big_vul_idx,dataset,hash,size,\
    message,func_name,line_changes,char_changes";

/// Each name, and whether it is meaningful, by its spelling in capitals.
static SPELLINGS: LazyLock<FxHashMap<String, (&str, bool)>> = LazyLock::new(|| {
    let names = MEANINGFUL
        .split(',')
        .map(|name| (name, true))
        .chain(PUBLISHED.split(',').map(|name| (name, false)));
    names.map(|spelling| (spelling.0.to_ascii_uppercase(), spelling)).collect()
});

/// How one file's columns are named.
pub(super) struct Names<'a> {
    renamings: &'a [(String, String)],
    /// ReVeal's label is the name of the file.
    implied_label: Option<u8>,
}

impl<'a> Names<'a> {
    pub fn new(reading: &'a Reading, path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let implied_label = match name.split('.').next() {
            Some("vulnerables") => Some(1),
            Some("non-vulnerables") => Some(0),
            _ => None,
        };
        Self { renamings: &reading.columns, implied_label }
    }

    pub fn apply(&self, cells: Cells) -> Result<Cells, String> {
        let mut named = Cells::with_capacity(cells.len());
        for (name, value) in cells {
            let name = usual(name);
            if named.contains_key(&name) {
                return Err(format!("two columns are named `{name}`"));
            }
            named.insert(name, value);
        }
        for (ours, theirs) in self.renamings {
            // Of several inputs, only some may need the renaming.
            let Some(name) = named.keys().find(|name| name.eq_ignore_ascii_case(theirs)).cloned()
            else {
                continue;
            };
            let displaced =
                named.shift_remove(&name).and_then(|value| named.insert(ours.clone(), value));
            named.extend(displaced.map(|value| (format!("source_{ours}"), value)));
        }
        if let Some(label) = self.implied_label {
            named.entry("target").or_insert(label.into());
        }
        Ok(named)
    }
}

fn usual(name: String) -> String {
    let capitals = name.trim().to_ascii_uppercase();
    // A spreadsheet's `Commit Date` is `commit_date`.
    match SPELLINGS.get(&capitals).or_else(|| SPELLINGS.get(&capitals.replace([' ', '-'], "_"))) {
        Some(&(usual, is_meaningful)) if is_meaningful || name == capitals => usual.to_owned(),
        _ => name,
    }
}

impl Header for Names<'_> {
    fn names(&self, cells: &[String]) -> Option<Vec<String>> {
        // pandas' own name for a column that has none.
        let name = |(position, cell): (usize, &String)| match cells::decode(cell, true) {
            Value::String(name) => usual(name),
            _ => format!("Unnamed: {position}"),
        };
        let names: Vec<String> = cells.iter().enumerate().map(name).collect();
        let is_renamed = |name: &String| {
            self.renamings.iter().any(|(_, theirs)| theirs.eq_ignore_ascii_case(name))
        };
        let holds_code =
            |name: &String| formats::CODE_COLUMNS.contains(&name.as_str()) || is_renamed(name);
        (names.len() > 1 && names.iter().any(holds_code)).then_some(names)
    }

    fn requirement(&self) -> &'static str {
        "a column of code that is known (name yours with --column func=NAME)"
    }
}
