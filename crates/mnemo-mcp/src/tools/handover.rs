//! `memory_read` with the key `handover`.

use mnemo_agent::handover::Handovers;

use super::call::{Answer, Call};

const MOST_OTHERS: usize = 5;

impl Call {
    /// `None` if the key does not ask for a hand-over, or if there is none, since an entry may have that name.
    pub(super) fn handover(&self, key: &str) -> Option<Answer> {
        let key = key.trim().to_lowercase().replace("hand-over", "handover");
        let (name, id) = key.split_once([' ', ':']).unwrap_or((&key, ""));
        let handovers = Handovers::for_chats(self.local()).filter(|_| name == "handover")?;
        if !id.is_empty() {
            return Some(Ok(vec![handovers.find(id.trim()).ok()?.for_chat()]));
        }
        let here = handovers.here();
        let (latest, others) = here.split_first()?;
        let mut answer = vec![latest.for_chat()];
        if !others.is_empty() {
            let lines = Vec::from_iter(others.iter().take(MOST_OTHERS).map(|it| it.summary()));
            let list = mnemo_agent::frame(&lines.join("\n"));
            answer.push(format!(
                "Other chats stopped here too. The key \"handover ID\" reads one.\n{list}"
            ));
        }
        Some(Ok(answer))
    }
}
