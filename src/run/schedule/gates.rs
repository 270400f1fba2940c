//! Which tests must still wait for others to pass.

use std::collections::HashMap;

use super::task::{Gate, TestId};

#[derive(Default)]
pub struct Gates {
    gates: Vec<Counted>,
    /// By test, the positions of the gates that wait for it.
    waiting_for: HashMap<TestId, Vec<usize>>,
    /// By test, the positions of the gates that hold it back.
    in_front_of: HashMap<TestId, Vec<usize>>,
}

struct Counted {
    /// How many tests have yet to pass. `None` if it can never open.
    unpassed: Option<usize>,
    then: Vec<TestId>,
}

impl Gates {
    pub fn new(all: Vec<Gate>) -> Self {
        let mut gates = Self::default();
        for (position, Gate { before, then }) in all.into_iter().enumerate() {
            for &test in before.iter().flatten() {
                gates.waiting_for.entry(test).or_default().push(position);
            }
            for &test in &then {
                gates.in_front_of.entry(test).or_default().push(position);
            }
            gates.gates.push(Counted { unpassed: before.map(|before| before.len()), then });
        }
        gates
    }

    pub fn is_awaited(&self, test: TestId) -> bool {
        self.waiting_for.contains_key(&test)
    }

    /// Those that come directly after it.
    pub fn later_than(&self, test: TestId) -> impl Iterator<Item = TestId> {
        let own = self.waiting_for.get(&test).into_iter().flatten();
        own.flat_map(|&gate| self.gates[gate].then.iter().copied())
    }

    pub fn are_open_for(&self, test: TestId) -> bool {
        let mut own = self.in_front_of.get(&test).into_iter().flatten();
        own.all(|&gate| self.gates[gate].unpassed == Some(0))
    }

    /// For a test that has just gained or lost its pass. Returns the tests whose gates that moves.
    pub fn set_passed(&mut self, test: TestId, has_passed: bool) -> Vec<TestId> {
        let mut affected = Vec::new();
        for &gate in self.waiting_for.get(&test).into_iter().flatten() {
            let Counted { unpassed: Some(unpassed), then } = &mut self.gates[gate] else {
                continue;
            };
            let was_open = *unpassed == 0;
            if has_passed {
                *unpassed -= 1;
            } else {
                *unpassed += 1;
            }
            if was_open || *unpassed == 0 {
                affected.extend_from_slice(then);
            }
        }
        affected
    }
}
