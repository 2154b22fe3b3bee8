//! What every request waits at: the rate limits, the budget, and any reason to stop.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::{Stop, Usage};

pub(crate) struct Gate {
    state: Mutex<State>,
    changed: Condvar,
    budget: f64,
}

pub(crate) struct State {
    pub usage: Usage,
    pub stop: Option<Stop>,
    /// No request leaves before this.
    pub closed_until: Instant,
    /// The most that the requests in flight can cost, and how many they are.
    reserved: f64,
    in_flight: usize,
}

impl Gate {
    pub fn new(budget: Option<f64>, usage: Usage) -> Self {
        let state =
            State { usage, stop: None, closed_until: Instant::now(), reserved: 0.0, in_flight: 0 };
        Self {
            state: Mutex::new(state),
            changed: Condvar::new(),
            budget: budget.unwrap_or(f64::INFINITY),
        }
    }

    /// Waits for `not_before`, for its turn, and until the budget could bear `worst_cost` even if
    /// every request in flight cost its worst. The next request then waits for `spacing`.
    pub fn enter(
        &self,
        not_before: Instant,
        worst_cost: f64,
        spacing: Duration,
    ) -> Result<(), Stop> {
        let mut state = self.lock();
        loop {
            let cost = state.usage.spent_now.unwrap_or_default() + worst_cost;
            if cost > self.budget {
                state.stop.get_or_insert(Stop::Budget);
                self.changed.notify_all();
            }
            state.stop.clone().map_or(Ok(()), Err)?;
            let wait = not_before.max(state.closed_until).saturating_duration_since(Instant::now());
            state = if !wait.is_zero() {
                self.changed.wait_timeout(state, wait).unwrap_or_else(PoisonError::into_inner).0
            } else if state.in_flight > 0 && cost + state.reserved > self.budget {
                self.changed.wait(state).unwrap_or_else(PoisonError::into_inner)
            } else {
                break;
            };
        }
        (state.reserved, state.in_flight) = (state.reserved + worst_cost, state.in_flight + 1);
        state.closed_until = Instant::now() + spacing;
        Ok(())
    }

    /// Gives back what [`Self::enter`] reserved, as `settle` records what really happened.
    pub fn leave(&self, worst_cost: f64, settle: impl FnOnce(&mut State)) {
        self.update(|state| {
            (state.reserved, state.in_flight) = (state.reserved - worst_cost, state.in_flight - 1);
            settle(state);
        });
    }

    pub fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.lock());
        self.changed.notify_all();
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
