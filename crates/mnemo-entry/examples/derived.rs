//! Prints the patterns that the agreements among these memory files give: `derived FILE...`.

use mnemo_entry::note::Note;
use mnemo_entry::{Author, CommandPattern, Entry, EntryId, Form, Timestamp};

#[expect(clippy::print_stdout, reason = "its output is its purpose")]
fn main() -> std::io::Result<()> {
    for path in std::env::args().skip(1) {
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
        let note = Note::parse(name, &String::from_utf8_lossy(&std::fs::read(&path)?));
        let id = EntryId::derived(&[path.as_bytes()]);
        let mut entry = Entry::new(id, Form::Section, Author::default(), Timestamp::default());
        (entry.title, entry.entry_type) = (note.title(None), note.entry_type);
        (entry.description, entry.body) = (note.description, note.body);
        for (sort, patterns) in [
            ("stops", entry.stops()),
            ("doubtful", entry.doubtful_stops()),
        ] {
            if !patterns.is_empty() {
                println!("{sort}\t{path}\t{}", CommandPattern::list(&patterns));
            }
        }
    }
    Ok(())
}
