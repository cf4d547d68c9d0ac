//! The wikis as a real run would find them after its first pull. A dry run plans against these, and keeps none of it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use mnemo_entry::{EntryId, ProjectKey};
use mnemo_orchestrator::Memory;
use mnemo_wiki::{Batch, BatchId, InMemoryWiki, Version, WikiClient, WikiError, Write, follow};

use crate::backend::WikiUrl;
use crate::syncing::TIMEOUT;
use crate::{Access, Error, Local, WikiId};

#[derive(Default)]
pub(crate) struct Preview {
    /// By project, and the personal space under none. A space that is missing here is read from the disk.
    wikis: HashMap<Option<ProjectKey>, Arc<dyn WikiClient>>,
    /// The entries that a remote has just as they are here.
    pub(crate) shared: HashSet<EntryId>,
    /// The live entries of the project's remote, once that has been read.
    on_remote: Option<HashSet<EntryId>>,
}

fn heads(wiki: &dyn WikiClient) -> Result<HashMap<EntryId, Version>, WikiError> {
    let mut heads = HashMap::new();
    follow::<WikiError>(wiki, None, |page| {
        heads.extend(
            page.versions
                .into_iter()
                .map(|version| (version.entry.id, version)),
        );
        Ok(())
    })?;
    Ok(heads)
}

impl Preview {
    /// Fetches a space's remote into a temporary folder.
    pub(crate) fn pull(
        &mut self,
        local: &Local,
        space: Option<&ProjectKey>,
        url: &WikiUrl<'_>,
    ) -> Result<(), Error> {
        let place = local
            .host
            .var("TMPDIR")
            .map_or_else(tempfile::env::temp_dir, Into::into);
        let scratch = tempfile::tempdir_in(place).map_err(Error::io("a temporary folder"))?;
        let mut beside = local.clone();
        beside.cache_dir = camino::Utf8Path::from_path(scratch.path()).map(ToOwned::to_owned);
        let is_joined = local.remotes().url(WikiId::of(space))? == Some(url.to_string());
        let sharing = local.remotes().sharing(space)?.into_iter();
        let waiting: HashSet<EntryId> = sharing
            .flat_map(|sharing| sharing.unpushed.entries)
            .collect();
        let mut pull = || -> Result<(), WikiError> {
            let remote = url.open(&beside, space, TIMEOUT)?;
            remote.refresh()?;
            let (mut all, mut ours) = (
                heads(&*remote)?,
                heads(&local.wiki(WikiId::of(space), Access::Untouched))?,
            );
            if space.is_some() {
                let live = all.iter().filter(|(_, head)| head.entry.is_live());
                self.on_remote = Some(live.map(|(id, _)| *id).collect());
            }
            let is_bare = |ours: &Version| ours.parents.is_empty();
            ours.retain(|id, ours| {
                !all.contains_key(id) || (!is_bare(ours) && (!is_joined || waiting.contains(id)))
            });
            all.retain(|id, _| !ours.contains_key(id));
            self.shared.extend(all.keys());
            let versions = all.into_values().chain(ours.into_values());
            let writes = versions.filter_map(|version| {
                Write::new(version.entry, None, version.change)
                    .screen()
                    .ok()
            });
            let wiki = InMemoryWiki::new(space.cloned());
            wiki.apply(&Batch::new(BatchId::from_bytes([0; 16]), writes.collect()))?;
            self.wikis.insert(space.cloned(), Arc::new(wiki));
            Ok(())
        };
        Ok(pull().map_err(mnemo_orchestrator::Error::from)?)
    }

    /// Whether the project's remote is known to lack this entry.
    pub(crate) fn is_absent(&self, id: EntryId) -> bool {
        self.on_remote
            .as_ref()
            .is_some_and(|live| !live.contains(&id))
    }

    pub(crate) fn memory(&self, local: &Local, project: &ProjectKey) -> Result<Memory, Error> {
        local.memory_of(Some(project), Access::Untouched, |space| {
            self.wikis.get(&space.cloned()).cloned()
        })
    }
}
