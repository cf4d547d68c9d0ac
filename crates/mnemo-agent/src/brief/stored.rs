//! The last brief that a hook made. Three hooks ask for the same one, at the start of every chat and subagent.

use mnemo_local::{Error, Local, Record};

use super::compose::{Brief, Drifts, Recipe};

pub(super) struct Stored {
    record: Record,
    /// All that the brief is made from. A copy that was made from anything else does not serve.
    inputs: String,
    is_for_task: bool,
    reserved: usize,
}

impl Stored {
    pub(super) fn of(local: &Local, recipe: &Recipe<'_>) -> Result<Self, Error> {
        let memory = recipe.memory;
        let reader = format!(
            "{} {} {:?} {:?} {:?} {:?}",
            local.desk_dir(),
            recipe.reserved,
            memory.project(),
            memory.area(),
            recipe.audience,
            recipe.unloaded
        );
        let listing = local.listing_path().metadata().ok();
        let inputs = format!(
            "{} {} {:?} {:?} {:?} {:?} {:?}",
            env!("CARGO_PKG_VERSION"),
            memory.state()?,
            memory.actor(),
            listing.map(|file| (file.len(), file.modified().ok())),
            recipe.notices,
            recipe.budget,
            recipe.muted
        );
        Ok(Self {
            record: local.data().store().briefs().record_for("brief", &reader),
            inputs,
            is_for_task: recipe.audience.has_one_task(),
            reserved: recipe.reserved,
        })
    }

    pub(super) fn load(&self) -> Option<(Brief, Drifts)> {
        let (inputs, mut brief, listed, drift): (String, Brief, _, _) = self.record.load()?;
        (brief.listed, brief.is_for_task) = (listed, self.is_for_task);
        brief.reserved = self.reserved;
        (inputs == self.inputs).then_some((brief, drift))
    }

    pub(super) fn save(&self, brief: &Brief, drift: &Drifts) {
        // Without the copy, the next hook only takes longer.
        let _ = self
            .record
            .save(&(&self.inputs, brief, &brief.listed, drift));
    }
}
