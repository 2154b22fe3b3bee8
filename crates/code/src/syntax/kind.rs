//! The kinds of node, the same for C and C++.

use serde::{Deserialize, Serialize};

/// What a node is. Stored models refer to kinds by position, so new ones go at the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "most names are the C standard's")]
pub enum Kind {
    Function,
    Parameter,
    Block,
    If,
    /// A `while` loop, or a macro such as `list_for_each(...)` that heads a loop.
    While,
    Do,
    For,
    Switch,
    /// `case x:` or `default:`. The statements after it are its siblings.
    Case,
    /// `name:`. The statement after it is its sibling.
    Label,
    Goto,
    Break,
    Continue,
    /// `return` or `throw`.
    Return,
    Try,
    /// An expression and its semicolon.
    Statement,
    Declaration,
    /// `name = value` in a declaration.
    Initialised,
    /// A name with its `*`, `&`, `[n]` or `(...)`.
    Declarator,
    Type,
    Assignment,
    Binary,
    Unary,
    /// `++` or `--`.
    Update,
    Conditional,
    Cast,
    Call,
    Arguments,
    /// `a.b` or `a->b`.
    Field,
    Subscript,
    Parenthesized,
    Sizeof,
    Delete,
    Lambda,
    Identifier,
    /// A name in capitals, `true`, `false` or `nullptr`.
    Constant,
    /// The name of a field or a label.
    Member,
    TypeName,
    Number,
    String,
    /// A keyword or punctuation.
    Syntax,
    /// Tokens that the grammar could not place.
    Error,
    Other,
}

impl Kind {
    /// The kind for a tree-sitter node type, or `None` if its children take its place.
    pub(super) fn from_grammar(name: &str) -> Option<Self> {
        Some(match name {
            "translation_unit"
            | "else_clause"
            | "condition_clause"
            | "subscript_argument_list"
            | "type_qualifier"
            | "storage_class_specifier" => return None,
            "compound_statement" => Self::Block,
            "if_statement" => Self::If,
            "while_statement" | "for_range_loop" => Self::While,
            "do_statement" => Self::Do,
            "for_statement" => Self::For,
            "switch_statement" => Self::Switch,
            "case_statement" => Self::Case,
            "labeled_statement" => Self::Label,
            "goto_statement" => Self::Goto,
            "break_statement" => Self::Break,
            "continue_statement" => Self::Continue,
            "return_statement" | "throw_statement" => Self::Return,
            "try_statement" => Self::Try,
            "expression_statement" => Self::Statement,
            "declaration" => Self::Declaration,
            "init_declarator" => Self::Initialised,
            "pointer_declarator"
            | "array_declarator"
            | "reference_declarator"
            | "function_declarator"
            | "parenthesized_declarator" => Self::Declarator,
            "type_descriptor"
            | "sized_type_specifier"
            | "struct_specifier"
            | "union_specifier"
            | "enum_specifier"
            | "template_type" => Self::Type,
            "assignment_expression" => Self::Assignment,
            "binary_expression" => Self::Binary,
            "unary_expression" | "pointer_expression" => Self::Unary,
            "update_expression" => Self::Update,
            "conditional_expression" => Self::Conditional,
            "cast_expression" => Self::Cast,
            "call_expression" => Self::Call,
            "argument_list" => Self::Arguments,
            "field_expression" => Self::Field,
            "subscript_expression" => Self::Subscript,
            "parenthesized_expression" => Self::Parenthesized,
            "sizeof_expression" => Self::Sizeof,
            "delete_expression" => Self::Delete,
            "lambda_expression" => Self::Lambda,
            "identifier" | "this" => Self::Identifier,
            "field_identifier" | "statement_identifier" => Self::Member,
            "type_identifier" | "primitive_type" | "namespace_identifier" => Self::TypeName,
            "number_literal" => Self::Number,
            "string_literal" => Self::String,
            "ERROR" => Self::Error,
            _ => Self::Other,
        })
    }

    /// Whether nodes of this kind stand in a block.
    pub fn is_statement(self) -> bool {
        (Self::Block..=Self::Declaration).contains(&self)
    }

    /// Whether it is `while`, `do` or `for`.
    pub fn is_loop(self) -> bool {
        matches!(self, Self::While | Self::Do | Self::For)
    }

    /// Whether control never reaches the next statement.
    pub fn is_jump(self) -> bool {
        matches!(self, Self::Goto | Self::Break | Self::Continue | Self::Return)
    }
}
