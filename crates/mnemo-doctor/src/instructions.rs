//! `CLAUDE.md` files, rules, and the files that they import.

use std::collections::HashSet;

use camino::Utf8Path;
use mnemo_entry::frontmatter::{self, Fields};
use mnemo_host::fs::resolve;
use mnemo_orchestrator::import::{ImportState, path_imports};

use crate::inspection::Inspection;
use crate::{Code, Cost, Finding, Fix, Loads, SurfaceKind};

impl Inspection {
    pub(crate) fn instructions(&mut self) {
        let site = &self.site;
        let files = mnemo_discovery::instruction_files(&site.host, &site.checkout, &site.settings);
        let real = |path: &Utf8Path| resolve(path).unwrap_or_else(|_| path.to_owned());
        // Claude Code loads a file once, however many ways lead to it.
        let mut counted = HashSet::new();
        for file in files {
            if !counted.insert(real(&file.path)) {
                continue;
            }
            let Some(text) = self.read_for_secrets(&file.path) else {
                continue;
            };
            let fields = frontmatter::split(&text).0.filter(|_| file.is_rule);
            let is_scoped = fields.is_some_and(|raw| !Fields::parse(raw).list("paths").is_empty());
            let loads = if is_scoped {
                Loads::OnDemand
            } else {
                Loads::Startup
            };
            let kind = if file.is_rule {
                SurfaceKind::Rule
            } else {
                SurfaceKind::Instructions
            };
            self.surface(kind, &file.path, loads, cost(&text), 1);
            for import in path_imports(&self.site.host, &self.site.checkout, &file.path) {
                if import.state == ImportState::Missing {
                    if mnemo_code::is_left_out(&self.site.host, &self.site.checkout, &import.path) {
                        let message = report_line!(
                            "it imports {}, which is not checked out here",
                            import.path
                        );
                        let fix = Fix::by_hand(
                            "to have chats load it, add it to the sparse checkout, or check its submodule out",
                        );
                        self.report(Finding::new(
                            Code::DanglingImport,
                            import.importer,
                            message,
                            fix,
                        ));
                        continue;
                    }
                    let message = report_line!("it imports {}, which is not there", import.path);
                    let fix = Fix::by_hand("correct the path, or remove the import");
                    self.report(Finding::new(
                        Code::DanglingImport,
                        import.importer,
                        message,
                        fix,
                    ));
                } else if import.state == ImportState::Loaded
                    && counted.insert(real(&import.path))
                    && let Some(text) = self.read_for_secrets(&import.path)
                {
                    self.surface(SurfaceKind::Import, &import.path, loads, cost(&text), 1);
                }
            }
        }
        for path in self.nested_instructions() {
            if counted.insert(real(&path))
                && let Some(text) = self.read_for_secrets(&path)
            {
                self.surface(
                    SurfaceKind::Instructions,
                    &path,
                    Loads::OnDemand,
                    cost(&text),
                    1,
                );
            }
        }
    }
}

fn cost(text: &str) -> Cost {
    Cost::of(frontmatter::split(text).1.trim())
}
