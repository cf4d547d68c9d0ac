//! Long lists, a page at a time.

use maud::{Markup, html};

use super::parts::{number, with_query};
use super::visit::Visit;

/// Which part of a long list a request asks for.
#[derive(Clone, Copy)]
pub(crate) struct Paging {
    page: usize,
    pub(crate) size: usize,
}

impl Paging {
    const LAST: usize = 1_000_000;

    pub(crate) fn of(visit: &Visit<'_>, size: usize) -> Self {
        let page = visit
            .field("page")
            .and_then(|page| page.parse().ok())
            .unwrap_or(1_usize);
        Self {
            page: page.clamp(1, Self::LAST),
            size,
        }
    }

    pub(crate) fn start(self) -> usize {
        (self.page - 1) * self.size
    }

    pub(crate) fn end(self) -> usize {
        self.page * self.size
    }

    /// The links to the pages before and after, in a list of at least `known` items.
    pub(crate) fn links(self, visit: &Visit<'_>, known: usize) -> Markup {
        let to = |page: usize| {
            let kept = ["q", "layer", "type", "agent"].map(|name| (name, visit.field(name)));
            with_query(
                "",
                kept.into_iter().chain([("page", Some(page.to_string()))]),
            )
        };
        html! {
            @if self.page > 1 || known > self.end() {
                nav.paging aria-label="Pages" {
                    @if self.page > 1 { a.button rel="prev" href=(to(self.page - 1)) { "Previous" } }
                    span { "Page " (number(self.page)) }
                    @if known > self.end() { a.button rel="next" href=(to(self.page + 1)) { "Next" } }
                }
            }
        }
    }
}
