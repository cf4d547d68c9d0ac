//! What a command did, and what its author should be told.

use mnemo_entry::{Area, EntryId, Form, Key, ProjectKey, Space, State};
use mnemo_host::Wording;
use mnemo_index::Row;
use mnemo_wiki::{Action, Receipt, Revision};
use serde::Serialize;

use crate::{Layer, Remark};

/// The result of every [`Command`](crate::Command).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// How the command ended.
    pub kind: OutcomeKind,
    /// The code that undoes all of it, if anything was written.
    pub receipt: Option<Receipt>,
    /// The writes that the receipt stands for.
    pub written: Vec<Written>,
    /// The writes that did not land.
    pub held_back: Vec<HeldBack>,
    /// What else the writer should know, such as why the team does not get the text yet.
    pub remarks: Vec<Remark>,
}

/// How a command ended.
#[derive(Debug, Clone, PartialEq)]
pub enum OutcomeKind {
    /// One entry was added or edited.
    Wrote,
    /// The same user's last write of an entry said just this, so that write is given again.
    /// A caller who was cut off before the receipt can therefore safely retry.
    Repeated,
    /// This entry says the same already, so nothing was stored.
    AlreadyStored(Box<Written>),
    /// An edit would leave the entry with this key as it is.
    Unchanged(String),
    /// A command on any number of entries was carried out.
    Several,
}

impl Outcome {
    /// An outcome without writes.
    pub(crate) fn new(kind: OutcomeKind) -> Self {
        Self {
            kind,
            receipt: None,
            written: Vec::new(),
            held_back: Vec::new(),
            remarks: Vec::new(),
        }
    }

    /// The outcome of a single write.
    pub(crate) fn one(kind: OutcomeKind, written: Written) -> Self {
        Self {
            receipt: Some(written.receipt),
            written: vec![written],
            ..Self::new(kind)
        }
    }

    /// Adds what the same command did in another wiki.
    pub(crate) fn add(&mut self, more: Self) {
        self.receipt = self.receipt.or(more.receipt);
        self.written.extend(more.written);
        self.held_back.extend(more.held_back);
    }

    /// The entries that the command is about: those that it wrote, or the one that was stored already.
    pub fn entries(&self) -> &[Written] {
        match &self.kind {
            OutcomeKind::AlreadyStored(entry) => std::slice::from_ref(entry),
            _ => &self.written,
        }
    }

    /// Adds the remark that a remote's history still has the text that was taken out.
    pub fn note_history(&mut self, note: String) {
        let after_names = self.passed_over().count();
        self.remarks.insert(after_names, Remark::History(note));
    }

    fn passed_over(&self) -> impl Iterator<Item = &Row> {
        self.remarks.iter().filter_map(|remark| match remark {
            Remark::PassedOver(row) => Some(&**row),
            _ => None,
        })
    }
}

/// One write that landed.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Written {
    /// The code that undoes it.
    pub receipt: Receipt,
    /// What it did.
    pub action: Action,
    /// The entry.
    pub id: EntryId,
    /// Its key.
    pub key: Option<Key>,
    /// Its name; empty if it left the wiki.
    pub name: String,
    /// Its title; the last one if it left the wiki.
    pub title: String,
    /// Its form.
    pub form: Form,
    /// Its space.
    pub space: Space,
    /// Its layer.
    pub layer: Layer,
    /// The key of its wiki, if that is a shared one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared: Option<ProjectKey>,
    /// Its area.
    pub area: Option<Area>,
    /// Whether it is live now.
    pub state: State,
    /// Its new revision.
    pub revision: Revision,
    /// Its file, or the one it had. Left out of an import's and other long reports.
    pub path: Option<String>,
    /// Whether a `<private>` passage was taken out first.
    pub removed_private: bool,
    /// Whether that passage was never closed, and so ran to the end of the text.
    pub unclosed_private: bool,
    /// Whether the entry stays as it is: someone else brought what was undone too, or a repeated write only retired others.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stays: bool,
    /// Whether it is a proposal, which the team gets once another person has approved it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub proposed: bool,
    /// Whether it turned a proposal down, or withdrew one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rejected: bool,
    /// The branch that it rests on. It holds only in the checkouts that have that branch's changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// Why the write went to the personal space, and not to the team.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept_personal: Option<mnemo_screen::Matter>,
}

/// A write that did not land, while the others of its command did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct HeldBack {
    /// The entry.
    pub id: EntryId,
    /// Its key, if it has one yet.
    pub key: Option<Key>,
    /// Why.
    pub reason: String,
}

/// The answer of the command line's `--json` and of the HTTP routes.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Json<'a> {
    #[serde(flatten)]
    writes: JsonWrites<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    passed_over: Vec<&'a Row>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    remarks: Vec<String>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum JsonWrites<'a> {
    One(&'a Written),
    Several {
        receipt: Option<Receipt>,
        written: &'a [Written],
        held_back: &'a [HeldBack],
    },
    Nothing(serde_json::Value),
}

impl Serialize for Outcome {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let writes = match (&self.kind, &self.written[..]) {
            (OutcomeKind::Wrote | OutcomeKind::Repeated, [written]) => JsonWrites::One(written),
            (OutcomeKind::Unchanged(_), _) => {
                JsonWrites::Nothing(serde_json::json!({"receipt": null}))
            }
            (OutcomeKind::AlreadyStored(entry), _) => {
                let mut fields = serde_json::json!(entry);
                fields["receipt"] = serde_json::Value::Null;
                fields["alreadyStored"] = true.into();
                JsonWrites::Nothing(fields)
            }
            (_, written) => JsonWrites::Several {
                receipt: self.receipt,
                written,
                held_back: &self.held_back,
            },
        };
        let remarks = (self.remarks.iter())
            .filter(|remark| !matches!(remark, Remark::PassedOver(_) | Remark::History(_)))
            .map(|remark| remark.worded(&Wording::default()));
        let json = Json {
            writes,
            passed_over: self.passed_over().collect(),
            remarks: remarks.collect(),
        };
        json.serialize(serializer)
    }
}
