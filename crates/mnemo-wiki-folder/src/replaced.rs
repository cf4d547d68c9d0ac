//! Older pages that were put back and then replaced. Whichever process notices one, the user must hear of it.

use std::io;

use camino::Utf8PathBuf;
use mnemo_entry::EntryId;
use mnemo_host::fs::create_private_dir;
use mnemo_wiki::Notice;

use crate::STATE_DIR;
use crate::folder::Folder;

pub(crate) const REPLACED: &str = "it was saved unchanged from an older version, so the later changes to its entry stay; the file is kept in .mnemo-wiki/set-aside, and to go back to its text, edit the entry or undo the later writes";
/// The endings of an entry's two empty marker files.
const FOR_USER: &str = "user";
const FOR_CHAT: &str = "chat";

impl Folder {
    fn untold_dir(&self) -> Utf8PathBuf {
        self.root.join(STATE_DIR).join("untold")
    }

    pub(crate) fn note_replaced(&self, id: EntryId) -> io::Result<()> {
        create_private_dir(self.untold_dir())?;
        let marker = |reader| self.untold_dir().join(format!("{id}.{reader}"));
        std::fs::write(marker(FOR_USER), "").and_then(|()| std::fs::write(marker(FOR_CHAT), ""))
    }

    pub(crate) fn take_replaced(
        &self,
        for_chat: bool,
        page_of: impl Fn(EntryId) -> Option<String>,
    ) -> Vec<Notice> {
        let reader = if for_chat { FOR_CHAT } else { FOR_USER };
        let markers = self.untold_dir().read_dir_utf8().into_iter().flatten();
        let mut notices = Vec::new();
        for marker in markers.flatten().map(|marker| marker.into_path()) {
            if marker.extension() != Some(reader) {
                continue;
            }
            let id = marker.file_stem().and_then(|id| id.parse().ok());
            let page = id.and_then(&page_of);
            let place = page.unwrap_or_else(|| self.root.to_string());
            notices.push(Notice::new(place, REPLACED));
            if !self.read_only {
                let _ = std::fs::remove_file(marker.with_extension(FOR_CHAT));
                let _ = std::fs::remove_file(marker);
            }
        }
        notices
    }
}
