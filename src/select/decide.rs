//! Whether a test runs. The order of the rules is written here, in `Selector::pick`, and nowhere else.

use super::categories;
use super::rules::Rules;
use super::subject::{Subject, Traits};
use super::tier::TierMeaning;
use crate::framework::Kind;
use crate::model::{
    Applies, Arch, Arguments, Cards, Category, Contents, Exclusion, Gpus, Kinds, Listed, Listing,
    Names, Needs, Off, Policy, Reason, Rule, Runner, Unlisted,
};

/// Decides for one suite on one runner.
#[derive(Clone, Copy)]
pub struct Selector<'a> {
    pub suite: &'a str,
    pub kind: Kind,
    pub rules: &'a Rules,
    pub runner: &'a Runner,
    /// Until a run has found them, a rule that depends on them stops nothing.
    pub cards: &'a Cards,
    /// Those of the listing that a test is from, if categories have any. It is then for the
    /// categories with just these arguments to run it.
    pub arguments: Option<Arguments<'a>>,
    pub policy: Policy,
    pub unlisted: Unlisted,
    /// Whether a selected test comes after the one in question, which is then selected too.
    pub is_prerequisite: bool,
}

#[derive(Debug)]
pub enum Decision<'a> {
    Run(Pick<'a>),
    Exclude(Reason),
    /// It is in no manifest, and the suite says `unlisted: fail`.
    Refuse,
}

#[derive(Debug, Default)]
pub struct Pick<'a> {
    pub unlisted: bool,
    /// Those that run it.
    pub categories: Vec<&'a Category>,
    /// In an audit, the rule that normally turns it off.
    pub audited: Option<&'a Reason>,
    /// It was not asked for, and runs because a selected test comes after it.
    pub is_only_a_prerequisite: bool,
    /// Of a machine's several kinds of GPU, those that it must not be given.
    pub barred: Kinds,
}

impl Pick<'_> {
    /// The names and labels of its categories.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        let of_each = self
            .categories
            .iter()
            .map(|category| [&category.name].into_iter().chain(&category.labels));
        of_each.flatten().map(String::as_str)
    }
}

/// A rule that may still stop some of what runs.
pub struct Caveat<'a> {
    /// The instances or subtests that it names, unless it is about the whole.
    pub part: Option<&'a Names>,
    pub off: &'a Off,
}

/// Of the decisions on one test under different arguments, those of the highest rank hold.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Excluded,
    /// It would run with these arguments, but for the machine.
    ShortOfGpus,
    InNoCategory,
    InACategory,
}

impl Decision<'_> {
    pub fn rank(&self) -> Rank {
        match self {
            Self::Exclude(reason) if reason.rule == Rule::Gpus => Rank::ShortOfGpus,
            Self::Exclude(_) => Rank::Excluded,
            Self::Run(pick) if !pick.categories.is_empty() => Rank::InACategory,
            Self::Run(_) | Self::Refuse => Rank::InNoCategory,
        }
    }
}

impl<'a> Selector<'a> {
    pub fn for_listing(self, listing: &'a Listing) -> Self {
        Self { arguments: listing.arguments(), ..self }
    }

    pub fn decide(&self, subject: Subject<'_, 'a>) -> Decision<'a> {
        match self.pick_on_this_machine(subject) {
            Err(reason) => Decision::Exclude(reason),
            Ok(pick) if pick.unlisted && self.unlisted == Unlisted::Fail => Decision::Refuse,
            Ok(pick) => Decision::Run(pick),
        }
    }

    /// For tests that are known only once they have run. An audit has none.
    pub fn exclusions_in_force(&self) -> impl Iterator<Item = &'a Exclusion> {
        let holds = |exclusion: &&Exclusion| {
            self.cards.each_kind().all(|cards| exclusion.off.holds(self.runner, &cards.archs))
        };
        self.rules.exclusions.iter().filter(move |each| holds(each) && !self.policy.seeks_disabled)
    }

    /// Apart from order, which is `Order`'s to say.
    pub fn needs(&self, test: &Listed) -> Needs<'a> {
        self.rules.needs.of(test, self.runner, &self.cards.archs)
    }

    /// With several kinds of GPU, a test runs on those for which no rule stops it.
    fn pick_on_this_machine(&self, subject: Subject<'_, 'a>) -> Result<Pick<'a>, Reason> {
        let own_arch = subject.declared().and_then(|declared| declared.arch.as_ref());
        let mut barred = Kinds::default();
        let mut best: Option<Result<Pick, Reason>> = None;
        for (kind, cards) in self.cards.each_kind().enumerate() {
            let pick = Self { cards, ..*self }.pick(subject);
            let fits = own_arch.is_none_or(|own| cards.archs.iter().all(|card| own.covers(card)));
            if pick.is_err() || self.cards.is_mixed() && !fits {
                barred.insert(kind);
            }
            if best.as_ref().is_none_or(Result::is_err) {
                best = Some(pick);
            }
        }
        let pick = Pick { barred, ..best.expect("a machine has a kind")? };
        if !subject.is_a_helper() {
            self.check_gpus(subject, barred)?;
        }
        Ok(pick)
    }

    fn pick(&self, subject: Subject<'_, 'a>) -> Result<Pick<'a>, Reason> {
        if let Some(reason) = &self.rules.other_platform {
            return Err(reason.clone());
        }
        if subject.is_a_helper() {
            return self.pick_a_helper();
        }
        self.check_listing(subject)?;
        let audited = self.check_offs(subject)?;
        if let Some(exclusion) = self.emptying_exclusion(subject) {
            return Err(exclusion.off.reason.clone());
        }
        match self.pick_as_asked(subject, audited) {
            Err(reason) if self.is_prerequisite && !reason.rule.turns_off() => {
                self.pick_as_a_prerequisite(subject)
            }
            pick => pick,
        }
    }

    fn pick_a_helper(&self) -> Result<Pick<'a>, Reason> {
        if !self.is_prerequisite {
            return Err(Reason::new(Rule::Hidden, None));
        }
        Ok(Pick { is_only_a_prerequisite: true, ..Pick::default() })
    }

    /// Refuses what its binary or its own runner keeps from running. A manifest overrules a binary.
    fn check_listing(&self, subject: Subject) -> Result<(), Reason> {
        if let Subject::Test(test) = subject
            && test.hidden
            && !self.rules.selected_categories().any(|category| category.asks_for(test))
        {
            return Err(Reason::new(Rule::Hidden, None));
        }
        let Some(declared) = subject.declared() else { return Ok(()) };
        // A card's own entries need their fixtures as much as the plain ones do.
        let is_required = self.is_prerequisite && declared.serves_a_fixture();
        if declared.passed_over.is_some() && !is_required {
            return Err(Reason {
                remark: declared.passed_over.clone(),
                ..Reason::new(Rule::Card, None)
            });
        }
        Ok(())
    }

    /// Whether some case inside an entry could be selected, whatever it is named.
    pub fn may_select_inside(&self, entry: &Listed) -> bool {
        let subject = Subject::Test(entry);
        !entry.is_a_stand_in()
            && self.check_listing(subject).is_ok()
            && self
                .cards
                .each_kind()
                .any(|cards| Self { cards, ..*self }.check_offs(subject).is_ok())
            && self.check_traits(subject).is_ok()
    }

    /// Whether an entry has the tags that are asked for, and is not hidden.
    pub fn has_wanted_tags(&self, entry: &Listed) -> bool {
        !entry.hidden && self.check_traits(Subject::Test(entry)).is_ok()
    }

    fn pick_as_asked(
        &self,
        subject: Subject<'_, 'a>,
        audited: Option<&'a Reason>,
    ) -> Result<Pick<'a>, Reason> {
        self.check_traits(subject)?;
        self.check_name(subject)?;
        if self.rules.rerun.as_ref().is_some_and(|rerun| !rerun.has(subject)) {
            return Err(Reason::new(Rule::Rerun, None));
        }
        let categories = self.categories(subject)?;
        if self.policy.seeks_disabled && audited.is_none() && !self.may_be_disabled(subject) {
            return Err(Reason::new(Rule::Audit, None));
        }
        let has_manifests = !self.rules.discover || !self.rules.categories.is_empty();
        let unlisted =
            matches!(subject, Subject::Test(_)) && has_manifests && categories.is_empty();
        if unlisted && self.unlisted == Unlisted::Ignore {
            return Err(Reason::new(Rule::Unlisted, None));
        }
        Ok(Pick { unlisted, categories, audited, ..Pick::default() })
    }

    fn pick_as_a_prerequisite(&self, subject: Subject<'_, 'a>) -> Result<Pick<'a>, Reason> {
        let categories = match (self.categories(subject), subject.test()) {
            (Err(reason), Some(test)) if !reason.rule.turns_off() => {
                let stops = |exclusion: &Exclusion| self.stops(exclusion, subject);
                categories::outside_the_tier(
                    self.rules,
                    test,
                    stops,
                    self.arguments.unwrap_or_default(),
                )?
            }
            (categories, _) => categories?,
        };
        Ok(Pick { categories, is_only_a_prerequisite: true, ..Pick::default() })
    }

    fn categories(&self, subject: Subject<'_, 'a>) -> Result<Vec<&'a Category>, Reason> {
        let Some(test) = subject.test() else { return Ok(Vec::new()) };
        let stops = |exclusion: &Exclusion| self.stops(exclusion, subject);
        let running = categories::running(self.rules, test, stops)?;
        match self.arguments {
            Some(arguments) => categories::with_arguments(self.rules, running, arguments),
            None => Ok(running),
        }
    }

    fn check_gpus(&self, subject: Subject, barred: Kinds) -> Result<(), Reason> {
        let (Some(test), Some(mut present)) = (subject.test(), self.cards.count) else {
            return Ok(());
        };
        let needs = self.needs(test);
        let Some(Gpus::Count(needed)) = needs.gpus.or(test.declared().and_then(|own| own.gpus))
        else {
            return Ok(());
        };
        let arch = test.declared().and_then(|own| own.arch.as_ref());
        let kind = arch.map(|arch| format!(" × {arch}")).unwrap_or_default();
        for (number, cards) in self.cards.each_kind().enumerate() {
            let is_unfit =
                |card: &&Arch| barred.has(number) || arch.is_some_and(|arch| !arch.covers(card));
            present = present.saturating_sub(cards.archs.iter().filter(is_unfit).count());
        }
        if needed <= present {
            return Ok(());
        }
        Err(Reason {
            remark: Some(format!("it needs {needed}{kind}, and the machine has {present}")),
            ..Reason::new(Rule::Gpus, needs.gpus_stated_at.cloned())
        })
    }

    /// Whether the suite defines the tier and none of `subjects` belongs to it. One that is kept
    /// from running on purpose, as on one OS or GPU, still belongs.
    pub fn tier_is_empty<'s>(&self, subjects: impl IntoIterator<Item = Subject<'s, 'a>>) -> bool {
        let is_due = self.rules.asked.tier_meaning.is_defined()
            && self.rules.other_platform.is_none()
            && self.check_offs(Subject::Suite { lists_tags: false }).is_ok();
        is_due && !subjects.into_iter().any(|subject| self.is_in_tier(subject))
    }

    fn is_in_tier(&self, subject: Subject<'_, 'a>) -> bool {
        let is_hidden =
            self.check_listing(subject).is_err_and(|reason| reason.rule == Rule::Hidden);
        if is_hidden
            || subject.is_a_helper()
            || matches!(self.rules.asked.tier_meaning, TierMeaning::Empty(_))
        {
            return false;
        }
        if let TierMeaning::Rule(tier) = &self.rules.asked.tier_meaning {
            let has_traits = self.traits(subject).is_none_or(|traits| traits.are_in(tier));
            return has_traits && subject.is_among(&tier.tests);
        }
        let stops_everywhere = |exclusion: &Exclusion| {
            exclusion.off.targets.is_none() && subject.is_covered_by(&exclusion.names)
        };
        match subject.test() {
            Some(test) => categories::running(self.rules, test, stops_everywhere).is_ok(),
            None => categories::emptying(self.rules, stops_everywhere).is_none(),
        }
    }

    /// For a subject that runs, the rules that stop part of it, or that wait for the card.
    pub fn caveats(&self, subject: Subject<'_, 'a>, pick: &Pick<'a>) -> Vec<Caveat<'a>> {
        let mut caveats =
            Vec::from_iter(subject.offs().iter().map(|off| Caveat { part: None, off }));
        let of_categories = pick.categories.iter().flat_map(|category| &category.exclusions);
        for Exclusion { names, off } in self.rules.exclusions.iter().chain(of_categories) {
            if subject.is_covered_by(names) {
                caveats.push(Caveat { part: None, off });
            } else if subject.name().is_some_and(|name| names.reaches_into(name)) {
                caveats.push(Caveat { part: Some(names), off });
            }
        }
        caveats
    }

    fn stops(&self, exclusion: &Exclusion, subject: Subject) -> bool {
        let is_named = match (&exclusion.names, subject.name()) {
            // A command has no instances, and another may begin as it does.
            (Names::Glob(glob), Some(name)) if !self.kind.has_binaries() => glob.matches(name),
            (names, _) => subject.is_covered_by(names),
        };
        is_named && exclusion.off.holds(self.runner, &self.cards.archs)
    }

    /// Refuses what a file turns off. An audit looks past `disabled`, and is given that rule.
    fn check_offs(&self, subject: Subject<'_, 'a>) -> Result<Option<&'a Reason>, Reason> {
        let own = subject.offs().iter().filter(|off| off.holds(self.runner, &self.cards.archs));
        let mut candidates = self.rules.exclusions.candidates(subject.name().unwrap_or_default());
        if let Some(parent) = subject.test().and_then(|test| test.parent.as_ref()) {
            candidates.extend(self.rules.exclusions.candidates(&parent.name));
        }
        let by_name = candidates.into_iter().filter(|each| self.stops(each, subject));
        let mut audited = None;
        for off in own.chain(by_name.map(|exclusion| &exclusion.off)) {
            if !self.policy.seeks_disabled || off.reason.rule != Rule::Disabled {
                return Err(off.reason.clone());
            }
            audited = Some(&off.reason);
        }
        Ok(audited)
    }

    fn emptying_exclusion(&self, subject: Subject) -> Option<&'a Exclusion> {
        let Subject::Suite { .. } = subject else { return None };
        categories::emptying(self.rules, |exclusion| self.stops(exclusion, subject))
    }

    /// `None` once they have been judged, with the test's entry.
    fn traits<'s>(&'s self, subject: Subject<'s, 's>) -> Option<Traits<'s>> {
        let group = self.suite;
        let levels = self.rules.default_levels;
        Some(match subject {
            Subject::Suite { lists_tags: true } => Traits { group, levels, tags: None },
            Subject::Suite { lists_tags: false } => Traits { group, levels, tags: Some(&[]) },
            Subject::Entry(entry) => Traits {
                group: &entry.group,
                levels: entry.levels.or(levels),
                tags: Some(&entry.tags),
            },
            Subject::Test(test) if test.is_a_stand_in() => Traits { group, levels, tags: None },
            Subject::Test(test) => {
                Traits { group, levels, tags: Some(&test.parent_or_self().tags) }
            }
            Subject::TestOfEntry(..) => return None,
        })
    }

    fn check_traits(&self, subject: Subject<'_, 'a>) -> Result<(), Reason> {
        let Some(traits) = self.traits(subject) else { return Ok(()) };
        let selection = &self.rules.asked.selection;
        match &self.rules.asked.tier_meaning {
            TierMeaning::Nothing => return Err(Reason::new(Rule::Tier, None)),
            TierMeaning::Empty(location) => {
                return Err(Reason::new(Rule::Tier, Some(location.clone())));
            }
            TierMeaning::Rule(tier) if !traits.are_in(tier) => {
                return Err(Reason::new(Rule::Tier, tier.location.clone()));
            }
            _ => {}
        }
        let mut tags = traits.tags.unwrap_or_default().iter();
        if let Some(tier) = &selection.tier
            && let Some(label) = tags.find(|tag| (self.kind.drops_from_tier)(tag, tier))
        {
            return Err(Reason {
                remark: Some(format!("it is labelled {label}")),
                ..Reason::new(Rule::Tier, None)
            });
        }
        if !traits.meet_levels(selection.levels) {
            return Err(Reason::new(Rule::Level, None));
        }
        if !traits.meet_groups(&selection.groups) {
            return Err(Reason::new(Rule::Group, None));
        }
        if !traits.meet_tags(&selection.tags) || traits.have_any_of(&selection.exclude_tags) {
            return Err(Reason::new(Rule::Tag, None));
        }
        Ok(())
    }

    /// An entry whose cases are unknown may hold any name, and leaving it out would hide that they
    /// are missing. A filter is typed to get just a few tests, so it gives way only if there surely are cases.
    fn check_name(&self, subject: Subject) -> Result<(), Reason> {
        let contents = subject.test().map_or(&Contents::Case, Listed::contents);
        if matches!(contents, Contents::Unknown { surely_has_tests: true, .. }) {
            return Ok(());
        }
        if let TierMeaning::Rule(tier) = &self.rules.asked.tier_meaning
            && !matches!(contents, Contents::Unknown { .. })
            && !subject.is_among(&tier.tests)
        {
            return Err(Reason::new(Rule::Tier, tier.location.clone()));
        }
        if !subject.is_among(&self.rules.asked.selection.filters) {
            return Err(Reason::new(Rule::Filter, None));
        }
        Ok(())
    }

    /// Whether some test of a suite or entry could turn out to be disabled.
    fn may_be_disabled(&self, subject: Subject<'_, 'a>) -> bool {
        if subject.test().is_some() {
            return false;
        }
        let reaches = |exclusion: &&Exclusion| {
            subject.name().is_none_or(|entry| exclusion.names.reaches_into(entry))
        };
        let by_name = self.rules.exclusions.iter().filter(reaches).map(|exclusion| &exclusion.off);
        let mut offs = subject.offs().iter().chain(by_name);
        offs.any(|off| off.reason.rule == Rule::Disabled && off.applies(self.runner) != Applies::No)
    }
}
