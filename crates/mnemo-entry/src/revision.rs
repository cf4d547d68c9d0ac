//! What follows from an edit, whoever makes it: a command, a person in a page file, or a person on the git host.

use crate::{Entry, EntryId, EntryType, Form, Space, links};

/// What the rules of an edit need to know of the wiki around the entry.
pub trait Neighbours {
    /// The space that the entry is in.
    fn space(&self) -> Space;

    /// The live entry that a link with this target leads to, by its name.
    fn named(&self, target: &str) -> Option<EntryId>;

    /// Whether any live entry is a section of this one. It is rarely asked, so it may be slow.
    fn has_sections(&self, page: EntryId) -> bool;
}

impl Form {
    /// The form that an entry of this type takes in a space, unless it is a page with sections or one of those.
    pub fn of(space: Space, entry_type: Option<EntryType>) -> Self {
        match (space, entry_type) {
            (Space::Personal, _) => Self::Page,
            (Space::Project, Some(EntryType::Feedback)) => Self::Section,
            (Space::Project, _) => Self::Source,
        }
    }
}

impl Entry {
    /// This entry as someone left it, with all that follows from their changes to `before`.
    /// Without `before`, it is a file that a person has just made.
    ///
    /// A page file keeps the fields that an earlier edit outdated, so none of those is trusted here.
    #[must_use]
    pub fn revised_from(mut self, before: Option<&Self>, wiki: &dyn Neighbours) -> Self {
        self.description = self.description.map(|text| crate::entry::tidy(&text));
        self.normalise();
        if let Some(before) = before {
            self.take_description_from_body(before);
            self.replace_description_in_body(before);
            self.keeping_reach(|entry| entry.drop_outdated_source_text(before));
        }
        self.project
            .take_if(|_| self.entry_type == Some(EntryType::User));
        self.take_form_of_type(before, wiki);
        self.tie_links(before, wiki);
        self.drop_unused_allowances();
        self
    }

    /// Makes a change that may drop the frontmatter of its source file, and keeps the paths and commands that it stated.
    pub fn keeping_reach(&mut self, change: impl FnOnce(&mut Self)) {
        let (paths, commands) = (self.paths(), self.commands());
        change(self);
        if self.paths() != paths {
            self.set_paths(&paths);
        }
        if self.commands() != commands {
            self.set_commands(&commands);
        }
    }

    /// Whether both have the same words, and state the same paths and commands.
    pub fn states_the_same(&self, other: &Self) -> bool {
        self.same_words(other)
            && self.paths() == other.paths()
            && self.commands() == other.commands()
    }

    /// A reader of a page sees the copy of the description that starts its body, and corrects that.
    fn take_description_from_body(&mut self, before: &Self) {
        let paragraphs = |entry: &Self| entry.body.matches("\n\n").count();
        let is_reworded = self.import_ref().is_some()
            && self.description == before.description
            && before.after_description(&before.body).is_some()
            && paragraphs(self) == paragraphs(before);
        let first = self.body.split_once("\n\n").filter(|_| is_reworded);
        // A first paragraph that was only moved there, or that has grown to several lines, is text.
        if let Some((first, _)) =
            first.filter(|(first, _)| !first.contains('\n') && !before.text().contains(first))
        {
            self.description = Some(first.trim().to_owned());
        }
    }

    /// An imported entry's body starts with its description, so the old one must not stay there.
    fn replace_description_in_body(&mut self, before: &Self) {
        let starts_with_new =
            self.description.is_some() && self.after_description(&self.body).is_some();
        if self.import_ref().is_some() && self.description != before.description && !starts_with_new
        {
            let new = std::mem::replace(&mut self.description, before.description.clone());
            let text = self.text().to_owned();
            self.description = new;
            self.set_text(&text);
        }
    }

    /// The old index line would keep the old fact in every brief, and the old frontmatter would
    /// publish words that were just taken out. The history keeps both.
    pub(crate) fn drop_outdated_source_text(&mut self, before: &Self) {
        let (Some(source), Some(old)) = (&mut self.provenance, &before.provenance) else {
            return;
        };
        let retitled = self.title != before.title;
        let retold = retitled || self.body != before.body;
        let redescribed = retitled || self.description != before.description;
        for (field, old, is_outdated) in [
            (&mut source.index_summary, &old.index_summary, retold),
            (&mut source.index_title, &old.index_title, retold),
            (&mut source.index_line, &old.index_line, retold),
            (&mut source.frontmatter, &old.frontmatter, redescribed),
        ] {
            // A field that the person corrected too stays as they wrote it.
            if old.is_none() || (is_outdated && field == old) {
                *field = None;
            }
        }
        if source.index_title != old.index_title {
            source.index_line.take_if(|_| source.index_title.is_none());
        }
    }

    fn take_form_of_type(&mut self, before: Option<&Self>, wiki: &dyn Neighbours) {
        let form = Form::of(wiki.space(), self.entry_type);
        let was_page_of_this_type = before.is_some_and(|before| {
            before.form == Form::Page && before.entry_type == self.entry_type
        });
        let stays_page = self.form == Form::Page
            && (form != Form::Section
                || was_page_of_this_type
                || (before.is_some() && wiki.has_sections(self.id)));
        if self.parent.is_none() && !stays_page {
            self.form = form;
        }
    }

    /// A link keeps the entry that it led to, and a new one is tied to the entry of that name.
    fn tie_links(&mut self, before: Option<&Self>, wiki: &dyn Neighbours) {
        if let Some(before) = before.filter(|before| before.body == self.body) {
            self.links.clone_from(&before.links);
            return;
        }
        let mut known = std::mem::take(&mut self.links);
        known.extend(before.iter().flat_map(|before| before.links.clone()));
        // A link inside a private passage must leave no trace.
        let public = mnemo_screen::remove_private(&self.body);
        let found = links::find(public.as_ref().map_or("", |public| public.text()));
        let targets: std::collections::BTreeSet<String> =
            found.into_iter().map(|link| link.target).collect();
        let tied = targets.into_iter().filter_map(|target| {
            let id = known
                .get(&target)
                .copied()
                .or_else(|| wiki.named(&target))?;
            Some((target, id))
        });
        self.links = tied.collect();
    }
}

#[cfg(test)]
mod tests;
