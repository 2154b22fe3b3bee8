//! What a function's own declarations prove about its variables.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::site::unwrapped;
use crate::{Defects, Function, Kind, Local, Node, TokenKind, Tokens};

/// The type of a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Scalar {
    /// An integer, named as it is after promotion.
    Integer(&'static str),
    Pointer,
}

pub(super) struct Variables<'f> {
    /// The type of each declared name, if every declaration of it gives the same scalar.
    scalars: FxHashMap<&'f str, Option<Scalar>>,
    /// The names that something else may refer to; `None` if any may.
    aliased: Option<FxHashSet<&'f str>>,
}

impl<'f> Variables<'f> {
    pub fn of(function: &'f Function<'f>) -> Self {
        let tokens = function.tokens();
        let mut scalars = FxHashMap::default();
        let mut aliased: FxHashSet<&str> = FxHashSet::default();
        let mut has_references = function.nodes_of(Kind::Lambda).next().is_some();
        for locals in function.locals().chunk_by(|a, b| a.declaration == b.declaration) {
            let specifiers = tokens[locals[0].declaration..locals[0].name].iter();
            let specifiers = specifiers.map(|token| token.text).collect_vec();
            for &local in locals {
                let (name, scalar) =
                    (tokens.text(local.name), declared(tokens, local, &specifiers));
                let known = scalars.entry(name).or_insert(scalar);
                *known = known.filter(|_| *known == scalar);
                aliased.extend(
                    specifiers
                        .iter()
                        .any(|word| matches!(*word, "static" | "extern"))
                        .then_some(name),
                );
                has_references |=
                    !function.is_parameter(local) && tokens.text(local.name - 1) == "&";
            }
        }
        // Somewhere the name means a global.
        Defects::of(function).undeclared.iter().for_each(|name| _ = scalars.remove(name));
        for node in function.nodes_of(Kind::Identifier) {
            let is_passed = node.parent_kind() == Kind::Arguments;
            let before = (0..node.span().start).rfind(|&at| tokens.text(at) != "(");
            // A macro, or C++, can take the address of an argument unseen.
            if is_passed || before.is_some_and(|at| tokens.text(at) == "&") {
                aliased.insert(node.text());
            }
        }
        Self { scalars, aliased: (!has_references).then_some(aliased) }
    }

    /// Whether every use of `name` is of a variable that the function declares.
    pub fn is_local(&self, name: &str) -> bool {
        self.scalars.contains_key(name)
    }

    /// The type of `node`, if it is a local integer or pointer.
    pub fn scalar(&self, node: Node) -> Option<Scalar> {
        *self.scalars.get(node.text()).filter(|_| node.kind() == Kind::Identifier)?
    }

    /// Whether `node` is a scalar that can be reached only by its name.
    pub fn is_private(&self, node: Node) -> bool {
        self.scalar(node).is_some()
            && self.aliased.as_ref().is_some_and(|aliased| !aliased.contains(node.text()))
    }

    /// The promoted type of an integer expression, if the declarations settle it.
    pub fn integer_type(&self, expression: Node) -> Option<&'static str> {
        let node = unwrapped(expression);
        match node.kind() {
            Kind::Identifier => match self.scalar(node)? {
                Scalar::Integer(name) => Some(name),
                Scalar::Pointer => None,
            },
            Kind::Number => {
                let is_small = node.text().parse::<i32>().is_ok();
                let is_char =
                    node.tokens()[0].kind == TokenKind::Character && node.text().starts_with('\'');
                (is_small || is_char).then_some("int")
            }
            Kind::Unary if matches!(node.operator(), "-" | "~") => {
                self.integer_type(node.parts().next()?)
            }
            Kind::Binary
                if matches!(node.operator(), "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^") =>
            {
                let (left, right) = node.sides()?;
                match (self.integer_type(left)?, self.integer_type(right)?) {
                    ("int", wider) | (wider, "int") => Some(wider),
                    (left, right) => (left == right).then_some(left),
                }
            }
            _ => None,
        }
    }
}

/// The type of `local`. `specifiers` is what comes before the first name in its declaration.
fn declared(tokens: &Tokens, local: Local, specifiers: &[&str]) -> Option<Scalar> {
    let is_plain = matches!(tokens.text(local.name + 1), ";" | "," | "=" | ")")
        && !specifiers.iter().any(|word| matches!(*word, "volatile" | "_Atomic" | "(" | "&"));
    match tokens.text(local.name.wrapping_sub(1)) {
        _ if !is_plain => return None,
        "*" => return Some(Scalar::Pointer),
        "&" | "const" | "volatile" => return None,
        _ => {}
    }
    let is_telling =
        |word: &&str| !matches!(*word, "const" | "static" | "register" | "*" | "signed" | "int");
    let words = specifiers.iter().copied().filter(is_telling).collect_vec();
    Some(Scalar::Integer(match words[..] {
        [] if specifiers.iter().any(|word| matches!(*word, "int" | "signed")) => "int",
        ["char" | "short"] | ["unsigned", "char" | "short"] => "int",
        ["int8_t" | "int16_t" | "int32_t" | "uint8_t" | "uint16_t" | "u8" | "u16"] => "int",
        ["unsigned" | "uint32_t" | "u32"] => "unsigned int",
        ["long"] => "long",
        ["unsigned", "long"] => "unsigned long",
        ["size_t"] => "size_t",
        ["ssize_t"] => "ssize_t",
        ["int64_t"] => "int64_t",
        ["uint64_t"] => "uint64_t",
        ["u64"] => "u64",
        _ => return None,
    }))
}
