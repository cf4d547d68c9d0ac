//! How often each entry was delivered or read on this machine. It never syncs.
//!
//! A project's file has a line for each occasion: a time, `chat` for a brief or else `-`, and ids. An id may have `*COUNT`.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::Write as _;

use camino::Utf8PathBuf;
use mnemo_entry::{EntryId, ProjectKey, Timestamp};
use mnemo_host::fs::{create_private_dir, read_limited, write_disposable};

use crate::Local;

/// A longer file is summed up in two lines.
const MOST_BYTES: u64 = 4 << 20;

#[derive(Default)]
pub(crate) struct Usage {
    pub(crate) counts: BTreeMap<EntryId, u64>,
    /// When the first and the last chat began.
    pub(crate) chats: Option<(Timestamp, Timestamp)>,
}

impl Local {
    /// Counts that a chat was given these entries, or that someone read them. A brief `begins_a_chat`.
    pub fn count_use(
        &self,
        project: Option<&ProjectKey>,
        entries: impl IntoIterator<Item = EntryId>,
        begins_a_chat: bool,
    ) {
        let mut ids = String::new();
        for id in entries {
            let _ = write!(ids, " {id}");
        }
        let occasion = if begins_a_chat { "chat" } else { "-" };
        let line = format!("{} {occasion}{ids}\n", self.host.clock().now_millis());
        let file = self.usage_file(project);
        let append = || {
            file.parent().map(create_private_dir).transpose()?;
            let mut open = std::fs::OpenOptions::new()
                .append(true)
                .create(true)
                .open(&file)?;
            open.write_all(line.as_bytes())?;
            if begins_a_chat && open.metadata()?.len() > MOST_BYTES {
                write_disposable(&file, self.usage(project).summed().as_bytes())?;
            }
            Ok::<_, std::io::Error>(())
        };
        if (begins_a_chat || !ids.is_empty())
            && let Err(error) = append()
        {
            tracing::debug!("cannot count in {file}: {error}");
        }
    }

    pub(crate) fn usage(&self, project: Option<&ProjectKey>) -> Usage {
        let mut usage = Usage::default();
        let bytes = read_limited(self.usage_file(project), 256 << 20).unwrap_or_default();
        for line in String::from_utf8_lossy(&bytes).lines() {
            let mut words = line.split(' ');
            if let (Some(Ok(time)), Some("chat")) = (words.next().map(str::parse), words.next()) {
                let time = Timestamp::from_millis(time);
                usage.chats = Some((usage.chats.map_or(time, |(first, _)| first), time));
            }
            for (id, count) in words.map(|word| word.split_once('*').unwrap_or((word, "1"))) {
                if let (Ok(id), Ok(count)) = (id.parse(), count.parse::<u32>()) {
                    *usage.counts.entry(id).or_default() += u64::from(count);
                }
            }
        }
        usage
    }

    fn usage_file(&self, project: Option<&ProjectKey>) -> Utf8PathBuf {
        self.data().usage(&self.cache_name(project))
    }
}

impl Usage {
    fn summed(&self) -> String {
        let (first, last) = self.chats.unwrap_or_default();
        let mut text = format!("{} chat\n{} chat", first.millis(), last.millis());
        self.counts
            .iter()
            .for_each(|(id, count)| _ = write!(text, " {id}*{count}"));
        text + "\n"
    }
}
