//! Gives each item a length, so that all fit. Each step takes what room the earlier ones left.

use mnemo_orchestrator::{Error, Memory};

use super::item::{Claim, Item, Length, Section};

/// With less room than this, no body is worth reading from the wiki.
const LEAST_BODY_UNITS: usize = 60;
const MOST_BODIES_PASSED: usize = 10;

pub(super) fn fit(memory: &Memory, items: &mut [Item], units: usize) -> Result<(), Error> {
    items
        .iter_mut()
        .for_each(|item| item.length = Length::Dropped);
    let mut items: Vec<&mut Item> = items.iter_mut().collect();
    items.sort_by_key(|item| item.claim);
    let mut room = Room {
        memory,
        items,
        left: units,
    };
    let is_own = |item: &Item| item.section == Section::OwnMemory;
    let is_agreement = |item: &Item| item.section == Section::Agreements;
    let is_shared_agreement = |item: &Item| matches!(item.section, Section::SharedAgreements(_));
    let is_user = |item: &Item| item.section == Section::User && item.claim < Claim::Rest;
    let leads = |item: &Item| item.is_pinned() || is_user(item);
    let is_listed = |item: &Item| item.claim <= Claim::Loaded;
    let is_prose = |item: &Item| item.claim >= Claim::Prose;

    // What every chat must know. Text is held to a share here, so that it crowds out no line.
    room.admit(Item::is_pinned);
    room.within(units / 2, |room| {
        room.admit(is_own);
        room.grow(is_own, Length::Summary);
    });
    room.within(units / 5, |room| room.admit(is_user));
    // More agreements than any brief could list must not leave it without an index.
    let all_fit = room.lines_cost(is_agreement) <= room.left;
    room.admit(|item| is_agreement(item) && (all_fit || item.claim < Claim::Rest));
    room.within(units / 5, |room| {
        room.admit(is_shared_agreement);
        room.grow(is_shared_agreement, Length::Short);
    });
    room.within(units / 3, |room| room.quote(leads))?;

    // The index. A tenth of the room waits for the prose that follows it.
    room.admit(is_listed);
    room.grow(
        |item| is_agreement(item) || leads(item) || item.claim == Claim::Loaded,
        Length::Short,
    );
    room.grow(|item| item.claim == Claim::Loaded, Length::Summary);
    room.within(units / 10, |room| room.grow(is_listed, Length::Short));
    room.within(units / 10, |room| {
        room.admit(|item| item.claim == Claim::Shared)
    });
    let prose = room.lines_cost(is_prose);
    room.within(room.left.saturating_sub(prose.min(units / 10)), |room| {
        room.admit(|item| !is_prose(item));
        room.grow(|_| true, Length::Short);
        room.grow(is_agreement, Length::Summary);
    });

    // A diary that does not fit loses its middle: its end has the corrections.
    room.within(room.left / 2, |room| room.admit(is_prose));
    room.items.reverse();
    room.admit(|item| item.claim == Claim::Prose);
    room.items.reverse();
    room.admit(is_prose);
    room.grow(|_| true, Length::Summary);
    room.quote(|_| true)
}

struct Room<'a> {
    memory: &'a Memory,
    items: Vec<&'a mut Item>,
    left: usize,
}

impl Room<'_> {
    /// Lets `step` take at most this much.
    fn within<T>(&mut self, most: usize, step: impl FnOnce(&mut Self) -> T) -> T {
        let spared = self.left.saturating_sub(most);
        self.left -= spared;
        let done = step(self);
        self.left += spared;
        done
    }

    /// What the shortest lines of those items would take that have none yet.
    fn lines_cost(&self, wanted: impl Fn(&Item) -> bool) -> usize {
        let waiting =
            (self.items.iter()).filter(|item| item.length == Length::Dropped && wanted(item));
        waiting.map(|item| item.cost(Length::Title)).sum()
    }

    /// Gives items their shortest line, in order, up to the first that does not fit.
    fn admit(&mut self, wanted: impl Fn(&Item) -> bool) {
        let waiting = self
            .items
            .iter_mut()
            .filter(|item| item.length == Length::Dropped && wanted(item));
        for item in waiting {
            if !lengthen(item, Length::Title, &mut self.left) {
                break;
            }
        }
    }

    /// Lengthens those admitted items for which there is room.
    fn grow(&mut self, wanted: impl Fn(&Item) -> bool, length: Length) {
        let shorter = self
            .items
            .iter_mut()
            .filter(|item| (Length::Title..length).contains(&item.length) && wanted(item));
        shorter.for_each(|item| _ = lengthen(item, length, &mut self.left));
    }

    /// Adds the text of those admitted items that need it.
    fn quote(&mut self, wanted: impl Fn(&Item) -> bool) -> Result<(), Error> {
        let mut passed = 0;
        let lines = self
            .items
            .iter_mut()
            .filter(|item| (Length::Title..Length::Body).contains(&item.length));
        for item in lines.filter(|item| item.wants_body() && wanted(item)) {
            if self.left < LEAST_BODY_UNITS || passed == MOST_BODIES_PASSED {
                break;
            }
            if let Some(row) = item.row.as_ref().filter(|_| !item.has_body()) {
                let found = self.memory.get(row.space, row.id)?;
                item.set_body(found.as_ref().map_or("", |found| found.entry().text()));
            }
            passed += usize::from(!lengthen(item, Length::Body, &mut self.left));
        }
        Ok(())
    }
}

fn lengthen(item: &mut Item, length: Length, left: &mut usize) -> bool {
    let after = (*left + item.cost(item.length)).checked_sub(item.cost(length));
    after
        .map(|after| (*left, item.length) = (after, length))
        .is_some()
}
