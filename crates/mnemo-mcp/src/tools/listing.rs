//! The desk's `MEMORY.md`, which is a file and not an entry.

use mnemo_agent::frame;
use mnemo_entry::text;
use mnemo_orchestrator::{Layer, Written};

use super::call::{Answer, Call, place};
use crate::catalogue::{OLD_TEXT, WITHIN};
use crate::refusal::Refusal;

const LISTING: &str = "MEMORY.md";

pub(super) fn is_listing(name: &str) -> bool {
    name.trim().eq_ignore_ascii_case(LISTING)
}

impl Call {
    pub(super) fn listing(&self) -> Result<String, Refusal> {
        self.require_desk()?;
        self.memory().refresh()?;
        Ok(self.local().desk_listing(self.memory())?)
    }

    pub(super) fn listing_place(&self) -> String {
        place(
            Layer::Desk,
            None,
            Some(self.local().listing_path().as_str()),
        )
    }

    pub(super) fn listing_byline(&self) -> String {
        format!(
            "{LISTING}, by {}",
            text::one_line(&self.memory().actor().to_string(), 100)
        )
    }

    pub(super) fn edit_listing(&self, replace: Option<(String, String)>) -> Answer {
        self.require_desk()?;
        let (old, new) = replace.ok_or_else(|| self.arguments.missing(OLD_TEXT))?;
        let copy = self
            .local()
            .edit_listing(&old, &new)
            .map_err(|error| match &error {
                mnemo_local::Error::File { fix, .. } => Refusal::new(&error, fix),
                _ => error.into(),
            })?;
        self.local()
            .background()
            .after_write(self.memory().project());
        Ok(vec![
            format!("Edited {LISTING} {}", self.listing_place()),
            format!(
                "It is not an entry, so there is no receipt. Its earlier text is kept as {copy}."
            ),
        ])
    }

    /// What to say when an entry has left the user's own `memory_dir`, whose index mnemo never shortens.
    pub(super) fn leftover_index_line(&self, gone: &Written) -> Vec<String> {
        let is_users = gone.layer == Layer::Desk && self.local().config().memory_dir.is_some();
        let path = gone
            .path
            .as_deref()
            .filter(|_| is_users && !gone.state.is_live());
        let Some(file) = path.and_then(|path| path.rsplit(['/', '\\']).next()) else {
            return Vec::new();
        };
        // Read from the file, since the listing that chats are shown leaves dangling lines out.
        let listing =
            mnemo_host::fs::read_limited(self.local().listing_path(), 16 << 20).unwrap_or_default();
        let listing = String::from_utf8_lossy(&listing);
        let Ok(public) = mnemo_screen::remove_private(&listing) else {
            return vec![format!(
                "Any line for it stays in {LISTING}; memory_edit with key {LISTING} removes it."
            )];
        };
        let links = [
            file.to_owned(),
            format!("./{file}"),
            file.replace(' ', "%20"),
        ]
        .map(|target| format!("]({target})"));
        let Some(line) = public
            .text()
            .lines()
            .find(|line| links.iter().any(|link| line.contains(link)))
        else {
            return Vec::new();
        };
        let line = mnemo_screen::redact(line);
        vec![
            format!(
                "Its line stays in {LISTING}. To remove it, call memory_edit with key {LISTING}, the line as old_text and an empty new_text."
            ),
            frame(&format!(
                "{}\n{}",
                self.listing_byline(),
                &line[..line.floor_char_boundary(600)]
            )),
        ]
    }

    fn require_desk(&self) -> Result<(), Refusal> {
        match self.arguments.word(WITHIN)? {
            None | Some(Layer::Desk) => Ok(()),
            Some(layer) => Err(Refusal::new(
                format!(
                    "mnemo keeps the {LISTING} of the {} layer itself",
                    layer.name()
                ),
                "memory_brief lists the entries, and a line follows its entry when you edit or delete that",
            )),
        }
    }
}
