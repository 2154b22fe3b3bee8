//! Mistakes that a grammar accepts and a compiler would not.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Function, Kind, Node, Span};

/// What is wrong with a function, as far as can be told without its headers.
#[derive(Debug, Default)]
pub struct Defects<'f> {
    /// See [`Function::errors`].
    pub parse_errors: usize,
    /// The labels that a `goto` names and nothing defines.
    pub missing_labels: FxHashSet<&'f str>,
    /// How many `break` and `continue` statements have nothing to leave.
    pub stray_jumps: usize,
    /// The variables used outside the scope of any declaration. Globals are among them.
    pub undeclared: FxHashSet<&'f str>,
}

impl<'f> Defects<'f> {
    /// The defects of `function`.
    pub fn of(function: &'f Function<'f>) -> Self {
        let scopes = scopes(function);
        let mut defects = Self { parse_errors: function.errors(), ..Self::default() };
        let mut labels = FxHashSet::default();
        for node in function.body().descendants() {
            match node.kind() {
                Kind::Label => _ = labels.insert(node.tokens()[0].text),
                Kind::Goto => defects.missing_labels.extend(node.parts().next().map(Node::text)),
                Kind::Break | Kind::Continue => {
                    let is_target = |outer: Node| {
                        outer.kind().is_loop()
                            || (outer.kind() == Kind::Switch && node.kind() == Kind::Break)
                    };
                    defects.stray_jumps += usize::from(!node.ancestors().any(is_target));
                }
                Kind::Identifier if node.parent_kind() != Kind::Call => {
                    let (token, position) = (node.tokens()[0], node.span().start);
                    let scopes = scopes.get(&token.hash).map_or(&[][..], Vec::as_slice);
                    let opened = &scopes[..scopes.partition_point(|scope| scope.start <= position)];
                    if !opened.iter().rev().any(|scope| scope.has(position)) {
                        defects.undeclared.insert(token.text);
                    }
                }
                _ => {}
            }
        }
        defects.missing_labels.retain(|label| !labels.contains(label));
        defects
    }
}

/// For each declared name, the spans in which it is known, in order.
fn scopes(function: &Function) -> FxHashMap<u64, Vec<Span>> {
    let mut scopes = FxHashMap::<u64, Vec<Span>>::default();
    for local in function.locals() {
        let is_scope = |node: &Node| node.kind() == Kind::Block || node.kind().is_loop();
        let scope =
            function.leaf_at(local.name).ancestors().find(is_scope).unwrap_or(function.root());
        let span = Span::new(local.name, scope.span().end.max(local.name));
        scopes.entry(function.tokens()[local.name].hash).or_default().push(span);
    }
    scopes
}
