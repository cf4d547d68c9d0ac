//! Gives each item a length, so that all fit. Text shortens before entries drop.

use mnemo_orchestrator::{Error, Memory};

use super::item::{Claim, Item, Length, Section};

/// With less room than this, no body is worth reading from the wiki.
const LEAST_BODY_UNITS: usize = 60;
const MOST_BODIES_PASSED: usize = 10;

pub(super) fn fit(memory: &Memory, items: &mut [Item], units: usize) -> Result<(), Error> {
    items
        .iter_mut()
        .for_each(|item| item.length = Length::Dropped);
    let mut order: Vec<&mut Item> = items.iter_mut().collect();
    order.sort_by_key(|item| item.claim);
    let mut budget = Budget(units);

    let first = order.partition_point(|item| item.claim <= Claim::Loaded);
    let (claimed, others) = order.split_at_mut(first);
    let whole = budget.admit(claimed);
    // A subagent's own index was loaded for it just as the main one was for every chat.
    claimed
        .iter_mut()
        .filter(|item| item.section == Section::OwnMemory)
        .for_each(|item| _ = budget.grow(item, Length::Summary));
    for length in [Length::Short, Length::Summary] {
        claimed
            .iter_mut()
            .filter(|item| item.claim == Claim::Loaded)
            .for_each(|item| _ = budget.grow(item, length));
    }
    // With more entries than lines, the few newest and pinned ones still say what they are about.
    claimed
        .iter_mut()
        .filter(|item| item.claim == Claim::Fresh)
        .take(10)
        .for_each(|item| _ = budget.grow(item, Length::Short));
    if whole {
        budget.admit(others);
    }
    for length in [Length::Short, Length::Summary] {
        order
            .iter_mut()
            .for_each(|item| _ = budget.grow(item, length));
    }

    let mut passed = 0;
    for item in order
        .iter_mut()
        .filter(|item| item.wants_body() && item.length == Length::Summary)
    {
        if budget.0 < LEAST_BODY_UNITS || passed == MOST_BODIES_PASSED {
            break;
        }
        if let Some(row) = item.row.as_ref().filter(|_| !item.has_body()) {
            let found = memory.get(row.space, row.id)?;
            item.set_body(found.as_ref().map_or("", |found| found.entry().text()));
        }
        passed += usize::from(!budget.grow(item, Length::Body));
    }
    Ok(())
}

struct Budget(usize);

impl Budget {
    /// Gives items their shortest line, in order, up to the first that does not fit. Gives whether all did.
    fn admit(&mut self, items: &mut [&mut Item]) -> bool {
        items.iter_mut().all(|item| {
            let left = self.0.checked_sub(item.cost(Length::Title));
            left.map(|left| (self.0, item.length) = (left, Length::Title))
                .is_some()
        })
    }

    fn grow(&mut self, item: &mut Item, length: Length) -> bool {
        if item.length == Length::Dropped || item.length >= length {
            return false;
        }
        let left = (self.0 + item.cost(item.length)).checked_sub(item.cost(length));
        left.map(|left| (self.0, item.length) = (left, length))
            .is_some()
    }
}
