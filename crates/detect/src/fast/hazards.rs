//! Clues in a function's data flow: what could go wrong, and whether anything prevents it.

use rustc_hash::{FxHashMap, FxHashSet};
use vulsmith_code::vocabulary::{Purpose, words};
use vulsmith_code::{
    Access, Flow, Function, Kind, Mechanism, Node, Role, Safeguards, Span, StepId, hash_text,
};

use super::clues::{Clues, Sort, hash_word};

/// What a function takes, and what gives it back.
const COUNTERPARTS: [[Purpose; 2]; 2] =
    [[Purpose::Allocate, Purpose::Release], [Purpose::Lock, Purpose::Unlock]];

/// How well a use is guarded.
#[derive(Clone, Copy, PartialEq)]
enum Cover {
    None,
    /// The value was tested since it was set, though perhaps not on the way here.
    Tested,
    /// A check or a limit protects this very use.
    Protected,
}

/// Where a used value comes from.
enum Origin {
    Call,
    Expression,
    Memory,
    Parameter,
    Unknown,
}

/// What becomes of a call's result.
#[derive(Clone, Copy)]
enum Fate {
    Checked,
    Ignored,
    StoredUnchecked,
    Used,
}

/// What has happened to a place since it was last set.
#[derive(Default)]
struct History<'f> {
    value: Option<Node<'f>>,
    is_parameter: bool,
    is_tested: bool,
    released_in: Option<StepId>,
}

/// The code that safeguards stand over.
#[derive(Default)]
struct Guarded {
    uses: FxHashSet<Span>,
    calls: FxHashSet<Span>,
}

pub(super) fn read(function: &Function, clues: &mut Clues) {
    let flow = Flow::new(function);
    let guarded = read_safeguards(&Safeguards::new(function, &flow), clues);
    read_uses(function, &flow, &guarded, clues);
    read_calls(function, &guarded, clues);
}

fn read_safeguards(safeguards: &Safeguards, clues: &mut Clues) -> Guarded {
    let mut guarded = Guarded::default();
    for safeguard in safeguards.all() {
        let test = match safeguard.mechanism {
            Mechanism::Guard { operand, source, .. } => {
                guarded.calls.extend(source.map(Node::span));
                1 + operand.test as u64
            }
            _ => 0,
        };
        if matches!(safeguard.mechanism, Mechanism::Guard { .. } | Mechanism::Limit) {
            guarded.uses.extend(safeguard.protects.iter().map(|used| used.node.span()));
        }
        for used in &safeguard.protects {
            let cwe = used.weakness.map_or(0, |weakness| weakness.cwe().into());
            clues.note(Sort::Safeguard, [test, used.role as u64, cwe], safeguard.key.start);
        }
    }
    guarded
}

fn read_uses(function: &Function, flow: &Flow, guarded: &Guarded, clues: &mut Clues) {
    let parameters = function.locals().iter().filter(|&&local| function.is_parameter(local));
    let parameters: FxHashSet<u64> =
        parameters.map(|local| function.tokens()[local.name].hash).collect();
    let mut histories = FxHashMap::<u64, History>::default();
    for access @ &Access { place, role, step, value } in flow.accesses() {
        let history = histories.entry(place.hash()).or_insert_with(|| History {
            is_parameter: matches!(place.tokens(), [name] if parameters.contains(&name.hash)),
            ..History::default()
        });
        let follows = |release| release != step && flow.dominates(release, step);
        if role.is_use() && history.released_in.is_some_and(follows) {
            clues.note(Sort::UseAfterRelease, [role as u64], place.span().start);
        }
        if role.is_hazard() || matches!(role, Role::Computed | Role::Released) {
            let cover = match history.is_tested {
                _ if guarded.uses.contains(&place.span()) => Cover::Protected,
                true => Cover::Tested,
                false => Cover::None,
            };
            read_risky_use(access, history, cover, clues);
        }
        match role {
            Role::Tested => history.is_tested = true,
            Role::Released => history.released_in = Some(step),
            Role::Defined => {
                *history = History { value: value.map(Node::bare), ..History::default() }
            }
            _ => {}
        }
    }
}

fn read_risky_use(access: &Access, history: &History, cover: Cover, clues: &mut Clues) {
    let Access { place, role, .. } = *access;
    let origin = match history.value {
        Some(value) if value.kind() == Kind::Call => Origin::Call,
        Some(_) => Origin::Expression,
        None if history.is_parameter => Origin::Parameter,
        None if place.kind() != Kind::Identifier => Origin::Memory,
        None => Origin::Unknown,
    };
    let (at, role, is_guarded) = (place.span().start, role as u64, u64::from(cover != Cover::None));
    let [form, purpose] =
        history.value.map_or([0; 2], |value| [value.kind() as u64, value.purpose() as u64]);
    clues.note(Sort::UseByOrigin, [role, cover as u64, origin as u64, form, purpose], at);
    clues.note(
        Sort::UseByForm,
        [role, is_guarded, place.kind() as u64, place.parent_kind() as u64],
        at,
    );
    let name = place.tokens().iter().rfind(|token| token.is_identifier());
    if let Some(noun) = name.and_then(|name| words(name.text).last()) {
        clues.note(Sort::UseByName, [role, is_guarded, hash_word(noun)], at);
    }
    if let Some(callee) = history.value.and_then(Node::callee) {
        clues.note(Sort::UseByCallee, [role, is_guarded, hash_text(callee)], at);
    }
}

fn read_calls(function: &Function, guarded: &Guarded, clues: &mut Clues) {
    let calls: Vec<_> = function.nodes_of(Kind::Call).map(|call| (call, call.purpose())).collect();
    for &(call, purpose) in &calls {
        let fate = match call.parent_kind() {
            _ if guarded.calls.contains(&call.span()) => Fate::Checked,
            Kind::Statement => Fate::Ignored,
            Kind::Assignment | Kind::Initialised | Kind::Cast => Fate::StoredUnchecked,
            _ => Fate::Used,
        };
        let at = call.span().start;
        clues.note(Sort::FateByPurpose, [fate as u64, purpose as u64], at);
        clues.note(Sort::FateByCallee, [fate as u64, call.callee().map_or(0, hash_text)], at);
    }
    let made_to = |wanted| calls.iter().filter(move |(_, purpose)| *purpose == wanted);
    for [take, give_back] in COUNTERPARTS {
        if let Some((last, _)) = made_to(take).next_back() {
            let balance = made_to(take).count().cmp(&made_to(give_back).count());
            clues.note(Sort::Balance, [take as u64, balance as u64], last.span().start);
        }
    }
}
