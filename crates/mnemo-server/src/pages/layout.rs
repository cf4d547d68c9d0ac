//! The frame around every page.

use maud::{DOCTYPE, Markup, html};

use super::assets::{ICON, STYLE};
use super::parts::{Icon, number, sentence};
use super::response::{self, Response};
use super::visit::Visit;
use crate::Role;

/// Which item of the navigation a page belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Entries,
    Agreements,
    Conflicts,
    News,
    Review,
    Tidy,
    Personal,
    Brief,
    Told,
    Receipts,
    Live,
    Elsewhere,
}

pub(crate) fn document(title: &str, body: &Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { (title) " · mnemo" }
                link rel="stylesheet" href=(STYLE);
                link rel="icon" href=(ICON);
            }
            body { (body) }
        }
    }
}

pub(crate) fn brand() -> Markup {
    html! { a.brand href="/" { img src=(ICON) alt="" width="26" height="26"; span { "mnemo" } } }
}

impl Visit<'_> {
    pub(crate) fn page(&self, place: Place, title: &str, content: &Markup) -> Response {
        let body = html! {
            a.skip href="#content" { "Skip to content" }
            .frame {
                header.side {
                    (brand())
                    // On a phone, the style sheet shows what follows this only while it is open.
                    details.menu { summary { "Menu" } }
                    (self.switcher())
                    (self.navigation(place))
                    .viewer {
                        span { strong { (self.viewer.name) } small { (self.viewer.role.map_or("on this machine", Role::as_str)) } }
                        @if !self.viewer.is_local() { (self.form("/logout", &html! { button.quiet { "Sign out" } })) }
                    }
                }
                .sheet {
                    form.search role="search" action=(self.url("/search")) {
                        (Icon::Search)
                        input type="search" name="q" aria-label="Search the memory" placeholder="Search the memory" value=[self.field("q")];
                        button.quiet { "Search" }
                    }
                    main #content tabindex="-1" {
                        @if let Some(message) = self.session.take_message() { (message) }
                        @if let Some(trouble) = self.site.sync_trouble(self.project_key()) { .message.warn role="status" { p { (sentence(&trouble)) } } }
                        (content)
                    }
                }
            }
        };
        response::page(document(title, &body))
    }

    fn switcher(&self) -> Markup {
        let current = self
            .project
            .as_ref()
            .map_or("No project", |project| project.key.as_str());
        html! {
            @if !self.projects.is_empty() {
                details.switcher {
                    summary { small { "Project" } strong { (current) } }
                    ul {
                        @for project in &self.projects {
                            li { a href={ "/ui/wiki/" (project.key) } { (project.key) @if !project.may_edit { " " small { "read only" } } } }
                        }
                    }
                }
            }
        }
    }

    fn navigation(&self, here: Place) -> Markup {
        // The page may be the very report that the wiki cannot be read.
        let counts = self.counts().unwrap_or_default();
        let item = |place: Place, icon: Icon, label: &str, url: String| {
            let count = match place {
                Place::News => counts.news,
                Place::Review => counts.review,
                Place::Conflicts => counts.conflicts,
                Place::Tidy => counts.tidy,
                _ => 0,
            };
            html! {
                a.counted[count > 0] href=(url) aria-current=[(place == here).then_some("page")] {
                    (icon) (label)
                    @if count > 0 && place == Place::Tidy && counts.is_tidy_old { " " span.tally.rough title="As last counted" { "~" (number(count)) } }
                    @else if count > 0 { " " span.tally { (number(count)) } }
                }
            }
        };
        html! {
            nav aria-label="Main" {
                @if self.project.is_some() {
                    (item(Place::Entries, Icon::Entries, "Entries", self.url("")))
                    (item(Place::Agreements, Icon::Agreements, "Working agreements", self.url("/agreements")))
                    (item(Place::News, Icon::News, "News", self.url("/news")))
                    (item(Place::Review, Icon::Review, "Review", self.url("/review")))
                }
                @if self.viewer.personal.is_some() {
                    (item(Place::Personal, Icon::Lock, "Personal memory", self.url("/personal")))
                }
                (item(Place::Tidy, Icon::Tidy, "Tidy", self.url("/tidy")))
                (item(Place::Conflicts, Icon::Conflict, "Conflicts", self.url("/conflicts")))
                (item(Place::Receipts, Icon::Undo, "Receipts", self.url("/receipts")))
                @if self.project.is_some() || self.viewer.is_admin() { span.group { "Agents" } }
                @if self.project.is_some() { (item(Place::Brief, Icon::Brief, "Brief", self.url("/brief"))) }
                @if self.project.is_some() && self.viewer.is_local() { (item(Place::Told, Icon::Live, "Told", self.url("/told"))) }
                @if self.viewer.is_admin() { (item(Place::Live, Icon::Live, "Live", "/ui/agents/live".to_owned())) }
            }
        }
    }
}
