//! What a name says about the thing it names.
//!
//! A function is analysed alone, without its headers, so naming conventions are the only clue to
//! what `av_freep` or `spin_lock_irq` does.

/// The words of an identifier, split at underscores, digits and camel-case humps.
pub fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
        let bytes = rest.as_bytes();
        let ends_word = |at: usize| {
            !bytes[at].is_ascii_alphabetic()
                || (bytes[at].is_ascii_uppercase() && bytes[at - 1].is_ascii_lowercase())
        };
        let (word, tail) =
            rest.split_at((1..bytes.len()).find(|&at| ends_word(at)).unwrap_or(bytes.len()));
        rest = tail;
        (!word.is_empty()).then_some(word)
    })
}

/// Whether `name` is in capitals, as macros and constants are.
pub fn is_shouted(name: &str) -> bool {
    name.len() > 1 && !name.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Whether a word of `name` is one of the lower-case `wanted`.
pub fn has_word(name: &str, wanted: &[&str]) -> bool {
    words(name).any(|word| wanted.iter().any(|wanted| word.eq_ignore_ascii_case(wanted)))
}

/// Whether `name` reads like a number of bytes or elements.
#[rustfmt::skip]
pub fn is_length(name: &str) -> bool {
    ["len", "size"].iter().any(|suffix| name.ends_with(suffix))
        || has_word(name, &["len", "length", "size", "left", "remaining", "avail", "end", "bytes"])
}

/// Whether `name` is the greatest value of an integer type, such as `INT_MAX`.
pub fn is_type_limit(name: &str) -> bool {
    name.ends_with("_MAX")
        && has_word(name, &["int", "uint", "long", "ulong", "size", "ssize"])
        && words(name).count() == 2
}

/// Whether `name` speaks of something having gone wrong.
#[rustfmt::skip]
pub fn names_failure(name: &str) -> bool {
    has_word(name, &["err", "error", "averror", "errno", "fail", "failed", "failure", "invalid", "bad", "einval", "enomem"])
}

/// Whether `name` allocates memory that starts as zeroes.
pub fn allocates_zeroed(name: &str) -> bool {
    ["zalloc", "calloc", "mallocz", "malloc0", "new0"].iter().any(|word| name.contains(word))
}

/// Whether `name` always ends the string that it writes.
pub fn terminates(name: &str) -> bool {
    name.ends_with("printf") || ["strl", "strs", "pstr"].iter().any(|word| name.contains(word))
}

/// Whether `name` is that of a function which ends its object's life.
#[rustfmt::skip]
pub fn is_teardown(name: &str) -> bool {
    Purpose::of(name) == Purpose::Release
        || has_word(name, &["del", "delete", "cleanup", "fini", "finish", "exit", "deinit", "uninit"])
}

/// Whether `name` only tells the compiler which way a branch usually goes.
pub fn is_branch_hint(name: &str) -> bool {
    name.ends_with("likely") || name.ends_with("LIKELY")
}

/// What a called function or macro does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// Returns new memory, or null.
    Allocate,
    /// Frees memory or gives up a reference or handle.
    Release,
    /// Copies or compares memory, with a size.
    Copy,
    /// Sets memory to a value.
    Fill,
    /// Walks a string to its end.
    Scan,
    /// Takes values from an input.
    Read,
    /// Takes a lock.
    Lock,
    /// Releases a lock.
    Unlock,
    /// Only reports.
    Log,
    /// Stops unless a condition holds.
    Assert,
    /// Never returns.
    Abort,
    /// Limits a value to a range.
    Clamp,
    /// Asks whether the caller is allowed.
    Authorise,
    /// Judges its arguments, and does nothing else.
    Validate,
    /// The name does not say.
    Unknown,
}

impl Purpose {
    /// The purpose that `name` suggests. Its last telling word decides, since prefixes name the
    /// library: `log_buffer_free` frees.
    pub fn of(name: &str) -> Self {
        match name {
            "exit" | "_exit" | "BUG" | "g_assert_not_reached" => return Self::Abort,
            "BUG_ON" => return Self::Assert,
            "access_ok" => return Self::Authorise,
            _ if name.starts_with("trace_")
                || name.starts_with("pr_")
                || name.ends_with("_err") =>
            {
                return Self::Log;
            }
            // A lock holds nothing to leak.
            _ if name.ends_with("mutex_destroy") => return Self::Unknown,
            _ if name.starts_with("RETURN") || name.starts_with("Throw") => return Self::Abort,
            _ => {}
        }
        let (mut purpose, mut lowered) = (Self::Unknown, [0; 16]);
        for word in words(name) {
            let Some(lowered) = lowered.get_mut(..word.len()) else { continue };
            lowered.copy_from_slice(word.as_bytes());
            lowered.make_ascii_lowercase();
            match Self::of_word(lowered, name) {
                Self::Unknown => {}
                Self::Read | Self::Validate if purpose != Self::Unknown => {}
                found => purpose = found,
            }
        }
        purpose
    }

    /// Whether such a call is there to keep other code safe.
    #[rustfmt::skip]
    pub fn is_protective(self) -> bool {
        matches!(self, Self::Release | Self::Fill | Self::Lock | Self::Unlock | Self::Assert
            | Self::Clamp | Self::Authorise | Self::Validate)
    }

    #[rustfmt::skip]
    fn of_word(word: &[u8], name: &str) -> Self {
        match word {
            b"free" | b"freep" | b"kfree" | b"vfree" | b"kvfree" | b"xfree" | b"efree" | b"unref"
            | b"release" | b"relinquish" | b"destroy" | b"close" | b"fclose" | b"closedir"
            | b"decref" | b"xdecref" | b"fput" | b"iput" | b"dput" | b"brelse"
            | b"dealloc" => Self::Release,
            b"put" if name.ends_with("_put") => Self::Release,
            [.., b'a', b'l', b'l', b'o', b'c'] | b"mallocz" | b"allocate" | b"new" | b"acquire"
            | b"strdup" | b"kstrdup" | b"kmemdup" | b"fopen" => Self::Allocate,
            b"memcpy" | b"memmove" | b"memcmp" | b"memchr" | b"bcopy" | b"copy" | b"strncpy"
            | b"strlcpy" | b"strscpy" | b"strncat" | b"strlcat" | b"pstrcpy" | b"snprintf"
            | b"vsnprintf" | b"strncmp" | b"fread" | b"recv" => Self::Copy,
            b"memset" | b"bzero" | b"memzero" => Self::Fill,
            b"strlen" | b"strcpy" | b"strcat" | b"strcmp" | b"strcasecmp" | b"strchr" | b"strrchr"
            | b"strstr" | b"sprintf" | b"sscanf" | b"atoi" | b"strtol" | b"strtoul" => Self::Scan,
            b"read" | b"extract" | b"bytestream" | b"rb" | b"rl" | b"getc" => Self::Read,
            b"lock" => Self::Lock,
            b"unlock" => Self::Unlock,
            b"log" | b"dlog" | b"printf" | b"fprintf" | b"dprintf" | b"printk" | b"print" | b"puts"
            | b"perror" | b"debug" | b"dbg" | b"trace" | b"warn" | b"warning" | b"report" => Self::Log,
            b"assert" | b"dcheck" | b"tcheck" | b"requires" | b"ensure" => Self::Assert,
            b"check" if is_shouted(name) => Self::Assert,
            b"check" | b"valid" | b"validate" | b"overflow" | b"overflows" => Self::Validate,
            b"abort" if matches!(name, "abort" | "cpu_abort") => Self::Abort,
            b"panic" | b"fatal" | b"die" | b"longjmp" | b"errx" | b"errexit" => Self::Abort,
            b"min" | b"max" | b"ffmin" | b"ffmax" | b"clip" | b"clamp" | b"nospec" => Self::Clamp,
            b"capable" | b"permission" | b"permitted" | b"authorized" => Self::Authorise,
            _ => Self::Unknown,
        }
    }
}
