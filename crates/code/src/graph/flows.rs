//! Where control and values go, as links between nodes.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Link;
use crate::{Access, Flow, Function, Kind, Node, Role, StepId};

/// A search ends after this many steps, so that the work grows with the function and not its square.
const HORIZON: usize = 2048;

/// A definition is linked to this many of its nearest uses.
const MOST_USES: usize = 64;

/// What one step does with one place.
#[derive(Default)]
struct Effect<'f> {
    /// The uses that see the value from before the step.
    uses: SmallVec<[Node<'f>; 2]>,
    /// Whether that value is gone afterwards.
    overwrites: bool,
}

/// Tells `link` of each control-flow and data-flow link. Control starts at the function's root.
pub(super) fn follow<'f>(
    function: &'f Function<'f>,
    flow: &Flow<'f>,
    mut link: impl FnMut(Link, Node<'f>, Node<'f>),
) {
    let entry = StepId::new(0);
    let mut search = Search { flow, seen: FxHashSet::default(), queue: Vec::new() };
    for (step, code) in [(entry, function.root())].into_iter().chain(flow.steps()) {
        search.after(step, |next| {
            flow.code(next).map(|next| link(Link::ControlFlow, code, next)).is_none()
        });
    }

    let mut effects: FxHashMap<_, Effect> = FxHashMap::default();
    for access in flow.accesses() {
        let effect = effects.entry((access.step, name_of(access.place))).or_default();
        if !effect.overwrites && access.role != Role::Defined {
            effect.uses.push(access.place);
        }
        effect.overwrites |= overwrites(access);
    }
    let parameters = function.locals().iter().filter(|&&local| function.is_parameter(local));
    let parameters = parameters
        .map(|local| (entry, function.leaf_at(local.name), function.tokens()[local.name].hash));
    let defines = |access: &&Access| overwrites(access) || access.role == Role::Addressed;
    let definitions = flow.accesses().iter().filter(defines);
    let definitions = definitions.map(|access| (access.step, access.place, name_of(access.place)));
    for (step, place, name) in parameters.chain(definitions) {
        let mut left = MOST_USES;
        search.after(step, |next| {
            let Some(effect) = effects.get(&(next, name)) else { return left > 0 };
            for &used in effect.uses.iter().take(left) {
                link(Link::DataFlow, place, used);
                left -= 1;
            }
            !effect.overwrites
        });
    }
}

fn name_of(place: Node) -> u64 {
    if let [token] = place.tokens() { token.hash } else { place.hash() }
}

/// Whether the place is assigned, as `x` is in `x = 1`, `x += 1` and `x++`.
fn overwrites(access: &Access) -> bool {
    let is_target = |parent: Node| match parent.kind() {
        Kind::Update => true,
        Kind::Assignment => parent.first_child() == Some(access.place),
        _ => false,
    };
    access.role == Role::Defined || access.place.parent().is_some_and(is_target)
}

/// A breadth-first search whose memory is used again.
struct Search<'a, 'f> {
    flow: &'a Flow<'f>,
    seen: FxHashSet<StepId>,
    queue: Vec<StepId>,
}

impl Search<'_, '_> {
    /// Visits the steps that can follow `start`, going past those for which `visit` says so.
    fn after(&mut self, start: StepId, mut visit: impl FnMut(StepId) -> bool) {
        self.seen.clear();
        self.queue.push(start);
        let mut done = 0;
        while let Some(&step) = self.queue.get(done) {
            let next = self.flow.successors(step).take(HORIZON - self.seen.len());
            self.queue.extend(next.filter(|&next| self.seen.insert(next) && visit(next)));
            done += 1;
        }
        self.queue.clear();
    }
}
