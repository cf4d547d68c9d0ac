//! The menu's tidy count, where tidy is slow.

use std::sync::{Arc, Mutex};

use mnemo_entry::ProjectKey;
use mnemo_orchestrator::Memory;

use super::rig::{Rig, get_request, shows};
use crate::Project;
use crate::pages::site::TidyJob;
use crate::pages::{CountCache, Problem, Site, Viewer, respond};

/// Its tidy waits for as long as someone holds `gate`.
struct Slow {
    rig: Rig,
    counts: CountCache,
    gate: Arc<Mutex<()>>,
}

impl Site for Slow {
    fn viewer(&self) -> Viewer {
        self.rig.viewer()
    }

    fn projects(&self) -> Result<Vec<Project>, Problem> {
        self.rig.projects()
    }

    fn memory(&self, project: Option<&ProjectKey>) -> Result<Arc<Memory>, Problem> {
        self.rig.memory(project)
    }

    fn counts(&self) -> CountCache {
        self.counts.clone()
    }

    fn tidy(&self, memory: Arc<Memory>) -> Result<TidyJob, Problem> {
        let (gate, job) = (self.gate.clone(), self.rig.tidy(memory)?);
        Ok(Box::new(move || {
            drop(gate.lock());
            job()
        }))
    }
}

#[test]
fn after_a_write_the_last_count_stays_and_is_marked_as_rough() {
    let site = Slow {
        rig: Rig::new(),
        counts: CountCache::default(),
        gate: Arc::default(),
    };
    let get = |rest: &str| {
        let request = get_request(&format!("/ui/wiki/ACME{rest}"));
        respond(&site, &site.rig.session, &request)
    };
    let text = "Soil probes report moisture every ten minutes over the radio link.";
    site.rig.add("Note", text);
    site.rig.add("Probes", text);
    let exact = r#"Tidy <span class="tally">1<"#;
    shows(&get("/tidy"), 200, exact);

    let held = site.gate.lock().unwrap();
    site.rig.add("Pumps", "They hum.");
    shows(&get(""), 200, ">~1<");
    drop(held);
    shows(&get("/tidy"), 200, exact);
}
