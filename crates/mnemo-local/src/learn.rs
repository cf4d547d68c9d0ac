//! The digest of this checkout's past, and the command that shares the notes that were learnt from it.

use mnemo_adapters::Agent;
use mnemo_discovery::{instruction_files, other_instruction_files};
use mnemo_entry::{Space, Surface};
use mnemo_host::Task;
use mnemo_host::fs::read_limited;
use mnemo_index::LogFilter;
use mnemo_learn::{Digest, Findings, LogFolders};
use mnemo_orchestrator::{Command, Destination, Outcome, Remark, Selector};
use mnemo_settings::Settings;
use mnemo_wiki::{Action, Receipt};

use crate::{Access, Error, Local, Session};

const MOST_INSTRUCTION_BYTES: u64 = 1 << 20;

impl Session {
    /// What this checkout's chat logs and history have to teach, other than what the wikis and the instruction files say.
    ///
    /// It reads the user's chat logs, so call it only when they ask.
    pub fn learn(&self) -> Result<Digest, Error> {
        let (host, checkout) = (self.local().host(), self.local().checkout());
        let settings = Settings::load(host, checkout);
        let folders = LogFolders {
            claude: settings.config_dir().to_owned(),
            codex: Agent::CODEX.folder(host),
        };
        let mut findings = Findings::gather(host, checkout, &folders);
        let files = instruction_files(host, checkout, &settings).into_iter();
        let files = files.chain(other_instruction_files(checkout));
        for path in files
            .map(|it| it.path)
            .chain([folders.codex.join("AGENTS.md")])
        {
            let bytes = read_limited(path, MOST_INSTRUCTION_BYTES).unwrap_or_default();
            findings.drop_known("", &String::from_utf8_lossy(&bytes));
        }
        for found in self.memory().export(&self.memory().filter())? {
            let found = found?;
            let entry = found.entry();
            let description = entry.description.as_deref().unwrap_or_default();
            findings.drop_known(&entry.title, &format!("{description}\n\n{}", entry.text()));
        }
        Ok(findings.digest())
    }

    /// Gives the team the personal notes that were learnt under `code`, which still undoes them afterwards.
    ///
    /// A note with a private matter stays personal, since it is shared only by its own name.
    pub fn share_learnt(&self, code: Receipt) -> Result<Outcome, Error> {
        let (memory, mut filter) = (self.memory(), LogFilter::default());
        filter.receipt = Some(code);
        let writes = memory.log(&filter)?;
        if writes.is_empty() {
            return Err(mnemo_orchestrator::Error::UnknownReceipt(code).into());
        }
        let (mut notes, mut remarks) = (Vec::<Selector>::new(), Vec::new());
        let added = writes
            .iter()
            .rev()
            .filter(|it| (it.space, it.change.action) == (Space::Personal, Action::Add));
        for write in added {
            let found = memory.get(write.space, write.id)?;
            let entry = found.as_ref().map(|it| it.entry());
            // One that shows in every project was meant to stay the user's.
            let Some(entry) = entry.filter(|it| it.is_live() && it.project.is_some()) else {
                continue;
            };
            match (entry.unallowed_matters().first(), &entry.key) {
                (Some(matter), Some(key)) => {
                    remarks.push(Remark::KeptPersonal(key.clone(), *matter))
                }
                _ => notes.push(entry.id.into()),
            }
        }
        if notes.is_empty() {
            let wording = self.local().host().wording();
            let problem = format!("no entry learnt under {code} is left to share");
            let fix = remarks.first().map_or_else(
                || format!("see where each is with {}", wording.of(Task::List)),
                |remark| remark.worded(wording),
            );
            return Err(mnemo_orchestrator::Error::refused(problem, fix).into());
        }
        let receipt = self.next_receipt(code.code)?;
        let command = Command::Move(notes, Destination::Project);
        let mut outcome = self.with_receipt(receipt)?.run(command)?;
        outcome.remarks.extend(remarks);
        Ok(outcome)
    }
}

impl Local {
    /// If the connected project's wiki is empty: the line that says how to fill it.
    pub fn advice_for_empty_wiki(&self) -> Option<String> {
        let access = Access::TimeLimited(std::time::Duration::from_millis(500));
        let memory = self.memory(Some(self.connected()?), access).ok()?;
        let mut filter = memory.filter();
        (filter.space, filter.limit) = (Some(Space::Project), Some(1));
        filter.shared = Some(false);
        if !memory.list_without_refresh(&filter).ok()?.is_empty() || memory.is_behind() {
            return None;
        }
        (filter.space, filter.limit) = (Some(Space::Personal), None);
        let mut personal = memory.list_without_refresh(&filter).ok()?;
        personal.retain(|row| row.project.is_some() && row.surface == Some(Surface::Memory));
        if !personal.is_empty() {
            return Some(report_line!(
                "the wiki is empty, since all that you imported is personal; --share GLOB changes that, and {} finds more",
                self.host.words(Task::Learn)
            ));
        }
        let folders = mnemo_learn::other_memory_folders(&self.checkout);
        let others = folders.first().map(|first| {
            report_line!(
                "; other tools keep memory files in {}: see {}",
                folders.join(", "),
                self.host.words(Task::PlanImport(
                    self.checkout.worktree_top().join(first).as_str()
                ))
            )
        });
        Some(report_line!(
            "the wiki is empty; {} finds lessons in past chats and commits, and your agent's prompt `learn` files them{}",
            self.host.words(Task::Learn),
            others.unwrap_or_default()
        ))
    }
}
