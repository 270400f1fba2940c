//! What a tree's fixtures and `DEPENDS` mean for selecting and sharding.
//!
//! A test brings along the set-ups and clean-ups of the fixtures that it requires, so these run in
//! every shard that has such a test, and in no other. `DEPENDS` selects nothing, but what it names
//! runs in the same shard if it runs at all.

use std::collections::{BTreeSet, HashMap, HashSet};

use arcstr::ArcStr;
use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;

use crate::model::{EntryId, Listed, Properties};

/// The entries of a suite that are tied to others.
#[derive(Default)]
pub struct TreeTies {
    nodes: IndexMap<EntryId, Node>,
    fixtures: IndexMap<FixtureId, Fixture>,
}

#[derive(PartialEq, Eq, Hash)]
struct FixtureId {
    tree: ArcStr,
    name: String,
}

/// Each list holds positions among the nodes.
#[derive(Default)]
pub struct Fixture {
    pub setups: Vec<usize>,
    pub users: Vec<usize>,
    pub cleanups: Vec<usize>,
}

struct Node {
    /// That of its entry.
    name: ArcStr,
    depends: Vec<usize>,
    /// These two hold positions among the fixtures.
    requires: Vec<usize>,
    serves: Vec<usize>,
    is_a_cleanup: bool,
    is_required: bool,
    runs: bool,
    /// Those in which another entry needs it.
    shards: BTreeSet<u32>,
}

/// What the selection makes of one of an entry's tests.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SelectionLevel {
    Off,
    IfRequired,
    Selected,
}

impl TreeTies {
    pub fn new<'t>(tests: impl Iterator<Item = &'t Listed>) -> Self {
        let mut entries = IndexMap::<EntryId, (&Listed, &Properties)>::new();
        for test in tests {
            if let Some(properties) = test.properties().filter(|properties| properties.is_tied()) {
                entries.entry(properties.id()).or_insert((test.parent_or_self(), properties));
            }
        }
        let mut ties = Self::default();
        for (position, (id, (entry, properties))) in entries.iter().enumerate() {
            let position_of = |&number| entries.get_index_of(&EntryId { number, ..id.clone() });
            let mut serves =
                ties.join(&properties.sets_up, id, |fixture| fixture.setups.push(position));
            serves.extend(
                ties.join(&properties.cleans_up, id, |fixture| fixture.cleanups.push(position)),
            );
            let node = Node {
                name: entry.name.clone(),
                depends: properties.depends.iter().filter_map(position_of).collect(),
                requires: ties
                    .join(&properties.requires, id, |fixture| fixture.users.push(position)),
                serves,
                is_a_cleanup: !properties.cleans_up.is_empty(),
                is_required: false,
                runs: false,
                shards: BTreeSet::new(),
            };
            ties.nodes.insert(id.clone(), node);
        }
        ties
    }

    /// Returns the fixtures' positions.
    fn join(
        &mut self,
        names: &[String],
        entry: &EntryId,
        add: impl Fn(&mut Fixture),
    ) -> Vec<usize> {
        let mut positions = Vec::new();
        for name in names {
            let fixture =
                self.fixtures.entry(FixtureId { tree: entry.tree.clone(), name: name.clone() });
            positions.push(fixture.index());
            add(fixture.or_default());
        }
        positions
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// `None` for a test that is tied to nothing.
    pub fn position(&self, test: &Listed) -> Option<usize> {
        self.nodes.get_index_of(&test.properties()?.id())
    }

    pub fn name(&self, position: usize) -> &ArcStr {
        &self.nodes[position].name
    }

    pub fn fixtures(&self) -> impl Iterator<Item = &Fixture> {
        self.fixtures.values()
    }

    pub fn depends(&self, position: usize) -> &[usize] {
        &self.nodes[position].depends
    }

    /// The fixtures that an entry requires.
    pub fn required_by(&self, position: usize) -> impl Iterator<Item = &Fixture> {
        self.nodes[position].requires.iter().map(|&fixture| &self.fixtures[fixture])
    }

    /// Whether a test that runs requires a fixture that this one serves.
    pub fn is_required(&self, test: &Listed) -> bool {
        self.position(test).is_some_and(|position| self.nodes[position].is_required)
    }

    /// For each entry, the name that decides its shard, if `DEPENDS` ties it to others. Those that
    /// serve a fixture go where they are needed, and so tie nothing together.
    pub fn leaders(&self) -> Vec<Option<&ArcStr>> {
        let mut groups = UnionFind::new(self.len());
        let mut is_grouped = vec![false; self.len()];
        let is_plain = |&position: &usize| self.nodes[position].serves.is_empty();
        for later in (0..self.len()).filter(is_plain) {
            for earlier in self.nodes[later].depends.iter().copied().filter(is_plain) {
                groups.union(earlier, later);
                is_grouped[earlier] = true;
                is_grouped[later] = true;
            }
        }
        let mut first_of_group = HashMap::new();
        let leader = |position: usize| {
            let first = *first_of_group.entry(groups.find_mut(position)).or_insert(position);
            is_grouped[position].then(|| self.name(first))
        };
        (0..self.len()).map(leader).collect()
    }

    /// Works out which entries run. `levels` has the strongest for each.
    pub fn select(&mut self, levels: &[SelectionLevel]) {
        let mut unvisited: Vec<usize> =
            (0..self.len()).filter(|&at| levels[at] == SelectionLevel::Selected).collect();
        let mut required = HashSet::new();
        while let Some(position) = unvisited.pop() {
            self.nodes[position].runs = true;
            for fixture in self.nodes[position].requires.clone() {
                if !required.insert(fixture) {
                    continue;
                }
                let Fixture { setups, cleanups, .. } = &self.fixtures[fixture];
                for &entry in setups.iter().chain(cleanups) {
                    self.nodes[entry].is_required = true;
                    if levels[entry] == SelectionLevel::IfRequired {
                        unvisited.push(entry);
                    }
                }
            }
        }
    }

    /// Works out where they run. `homes` has, for each entry, the shards that its running tests
    /// would have by their names.
    pub fn place(&mut self, homes: &[BTreeSet<u32>]) {
        let mut visited = HashSet::new();
        let (of_fixtures, others): (Vec<usize>, Vec<usize>) = (0..self.len())
            .filter(|&at| self.nodes[at].runs)
            .partition(|&at| !self.nodes[at].serves.is_empty());
        for position in others {
            for &shard in &homes[position] {
                self.bring_what_it_needs(position, shard, &mut visited);
            }
        }
        // The last come first, since they are the ones that require the others.
        for position in of_fixtures.into_iter().rev() {
            if self.nodes[position].shards.is_empty()
                && let Some(&shard) = homes[position].first()
            {
                self.nodes[position].shards.insert(shard);
                self.bring_what_it_needs(position, shard, &mut visited);
            }
        }
    }

    /// `visited` has each fixture that has been brought to a shard.
    fn bring_what_it_needs(
        &mut self,
        first: usize,
        shard: u32,
        visited: &mut HashSet<(usize, u32)>,
    ) {
        let mut unvisited = vec![first];
        while let Some(position) = unvisited.pop() {
            let node = &self.nodes[position];
            // A clean-up waits for what is there anyway, and has no use for more.
            let mut needed = if node.is_a_cleanup { Vec::new() } else { node.depends.clone() };
            for &fixture in node.requires.iter().chain(&node.serves) {
                if visited.insert((fixture, shard)) {
                    needed.extend(
                        self.fixtures[fixture]
                            .setups
                            .iter()
                            .chain(&self.fixtures[fixture].cleanups),
                    );
                }
            }
            for other in needed {
                if self.nodes[other].runs && self.nodes[other].shards.insert(shard) {
                    unvisited.push(other);
                }
            }
        }
    }

    /// The shards that answer for a test. `home` is the one that it would have by its name.
    pub fn shards(&self, test: &Listed, home: u32) -> BTreeSet<u32> {
        let Some(node) = self.position(test).map(|position| &self.nodes[position]) else {
            return [home].into();
        };
        let mut shards = node.shards.clone();
        if node.serves.is_empty() || shards.is_empty() {
            shards.insert(home);
        }
        shards
    }
}
