//! Other tools' memory folders in a checkout.

use mnemo_host::Checkout;

const FOLDERS: [&str; 12] = [
    ".agents/memory",
    ".claude/memory",
    ".claude/memory-bank",
    ".cursor/memory",
    ".kilocode/rules/memory-bank",
    ".kiro/steering",
    ".memory",
    ".serena/memories",
    ".windsurf/memories",
    "cline_docs",
    "memory-bank",
    "memory",
];

/// Those of the usual folders that hold Markdown, from the top of the checkout.
pub fn other_memory_folders(checkout: &Checkout) -> Vec<&'static str> {
    let has_notes = |name: &&str| {
        let folder = checkout.worktree_top().join(name);
        // Many programs have a module of that name.
        if *name == "memory" {
            return folder.join("MEMORY.md").is_file();
        }
        let mut files = folder.read_dir_utf8().into_iter().flatten().flatten();
        files.any(|file| file.path().extension() == Some("md"))
    };
    FOLDERS.into_iter().filter(has_notes).collect()
}
