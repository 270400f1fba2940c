//! Which tests must still wait for others, and which have waited in vain.

use std::collections::HashMap;

use super::task::{Gate, GateKind, TestId};

#[derive(Default)]
pub struct Gates {
    gates: Vec<Counted>,
    /// By test, the positions of the gates that wait for it.
    waiting_for: HashMap<TestId, Vec<usize>>,
    /// By test, the positions of the gates that hold it back.
    in_front_of: HashMap<TestId, Vec<usize>>,
    /// Of the tests that are waited for. One that is missing is pending.
    fates: HashMap<TestId, Fate>,
}

struct Counted {
    kind: GateKind,
    before: Vec<TestId>,
    then: Vec<TestId>,
    pending: usize,
    /// How many have ended in a way that keeps it shut.
    refusals: usize,
}

/// What has become of a test, as far as gates care.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Pending,
    Passed,
    Skipped,
    Worse,
}

/// From the best for a test to what holds it up most. Like CTest, we give a test up only once all
/// that it waits for has ended, so that whatever waits for it in turn comes after those too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    Open,
    Shut,
    Undecided,
}

impl Counted {
    fn way(&self) -> Way {
        if self.pending > 0 {
            Way::Undecided
        } else if self.refusals > 0 {
            Way::Shut
        } else {
            Way::Open
        }
    }

    fn count_of(&mut self, fate: Fate) -> Option<&mut usize> {
        match (fate, self.kind) {
            (Fate::Pending, _) => Some(&mut self.pending),
            (Fate::Skipped, GateKind::After) | (Fate::Worse, GateKind::After | GateKind::SetUp) => {
                Some(&mut self.refusals)
            }
            _ => None,
        }
    }
}

impl Gates {
    pub fn new(all: Vec<Gate>) -> Self {
        let mut gates = Self::default();
        for (position, Gate { kind, before, then }) in all.into_iter().enumerate() {
            let (refusals, before) = (usize::from(before.is_none()), before.unwrap_or_default());
            for &test in &before {
                gates.waiting_for.entry(test).or_default().push(position);
            }
            for &test in &then {
                gates.in_front_of.entry(test).or_default().push(position);
            }
            gates.gates.push(Counted { kind, pending: before.len(), before, then, refusals });
        }
        gates
    }

    fn behind(&self, test: TestId) -> impl Iterator<Item = &Counted> {
        self.waiting_for.get(&test).into_iter().flatten().map(|&gate| &self.gates[gate])
    }

    fn in_front(&self, test: TestId) -> impl Iterator<Item = &Counted> {
        self.in_front_of.get(&test).into_iter().flatten().map(|&gate| &self.gates[gate])
    }

    /// Whether more than a clean-up waits for it.
    pub fn is_awaited(&self, test: TestId) -> bool {
        self.behind(test).any(|gate| gate.kind != GateKind::CleanUp)
    }

    /// Those that come directly after it.
    pub fn later_than(&self, test: TestId) -> impl Iterator<Item = TestId> {
        self.behind(test).flat_map(|gate| gate.then.iter().copied())
    }

    pub fn setups_of(&self, test: TestId) -> impl Iterator<Item = TestId> {
        let gates = self.in_front(test).filter(|gate| gate.kind == GateKind::SetUp);
        gates.flat_map(|gate| gate.before.iter().copied())
    }

    pub fn cleanups_of(&self, test: TestId) -> impl Iterator<Item = TestId> {
        let gates = self.behind(test).filter(|gate| gate.kind == GateKind::CleanUp);
        gates.flat_map(|gate| gate.then.iter().copied())
    }

    pub fn setups_undone_by(&self, cleanup: TestId) -> impl Iterator<Item = TestId> {
        let gates = self.in_front(cleanup).filter(|gate| gate.kind == GateKind::CleanUp);
        let is_a_setup =
            |&test: &TestId| self.behind(test).any(|gate| gate.kind == GateKind::SetUp);
        gates.flat_map(|gate| gate.before.iter().copied()).filter(is_a_setup)
    }

    pub fn is_a_cleanup(&self, test: TestId) -> bool {
        self.in_front(test).any(|gate| gate.kind == GateKind::CleanUp)
    }

    pub fn uses_a_fixture(&self, test: TestId) -> bool {
        self.setups_of(test).chain(self.cleanups_of(test)).next().is_some()
    }

    /// Those that it comes directly after, other than by a fixture.
    pub fn earlier_than(&self, test: TestId) -> impl Iterator<Item = TestId> {
        let gates = self
            .in_front(test)
            .filter(|gate| matches!(gate.kind, GateKind::After | GateKind::Depends));
        gates.flat_map(|gate| gate.before.iter().copied())
    }

    pub fn is_set_up(&self, test: TestId) -> bool {
        self.in_front(test)
            .filter(|gate| gate.kind == GateKind::SetUp)
            .all(|gate| gate.way() == Way::Open)
    }

    pub fn way_for(&self, test: TestId) -> Way {
        self.in_front(test).map(Counted::way).max().unwrap_or(Way::Open)
    }

    /// Returns the tests whose gates that moves.
    pub fn set_fate(&mut self, test: TestId, fate: Fate) -> Vec<TestId> {
        let Some(positions) = self.waiting_for.get(&test) else { return Vec::new() };
        let old = self.fates.insert(test, fate).unwrap_or(Fate::Pending);
        let mut affected = Vec::new();
        for &position in positions {
            let gate = &mut self.gates[position];
            let old_way = gate.way();
            if let Some(count) = gate.count_of(old) {
                *count -= 1;
            }
            if let Some(count) = gate.count_of(fate) {
                *count += 1;
            }
            if gate.way() != old_way {
                affected.extend_from_slice(&gate.then);
            }
        }
        affected
    }
}
