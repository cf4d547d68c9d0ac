//! The scorer, and the door through which `cargo xtask eval` fits and tries it.

use std::io::Write;

use camino::Utf8PathBuf;
use mnemo_host::Host;
use mnemo_index::{Offer, Scorer};
use serde_json::json;

/// Names a folder. Its `weights.tsv` replaces the fitted weights, and its `weighed.jsonl` gets each passage that is weighed.
const VARIABLE: &str = "MNEMO_TUNING";

pub(super) struct Tuning {
    pub(super) scorer: Scorer,
    folder: Option<Utf8PathBuf>,
}

impl Tuning {
    pub(super) fn of(host: &Host) -> Self {
        let folder = host.var(VARIABLE).map(Utf8PathBuf::from);
        let table = folder
            .as_ref()
            .and_then(|it| std::fs::read_to_string(it.join("weights.tsv")).ok());
        let scorer = table.as_deref().and_then(Scorer::parse);
        Self {
            scorer: scorer.unwrap_or_else(Scorer::fitted),
            folder,
        }
    }

    /// Whether a context that has had nothing would be told it.
    pub(super) fn may_pass(&self, offer: &Offer) -> bool {
        offer.certainty.is_some() || super::choose::chance(offer, &self.scorer) >= self.scorer.bar
    }

    /// Writes only into a file that is there.
    pub(super) fn trace(&self, offers: &[Offer]) {
        let open = |folder: &Utf8PathBuf| {
            std::fs::OpenOptions::new()
                .append(true)
                .open(folder.join("weighed.jsonl"))
                .ok()
        };
        let Some(mut file) = self.folder.as_ref().and_then(open) else {
            return;
        };
        for offer in offers {
            for (place, weighed) in offer.passages.iter().enumerate() {
                let line = json!({
                    "file": offer.row.source_file,
                    "place": place,
                    "text": offer.text[weighed.passage.range.clone()],
                    "features": weighed.features,
                });
                let _ = file.write_all(format!("{line}\n").as_bytes());
            }
        }
    }
}
