//! Signs each write with who made it. After a restore from a backup, any client may send a lost write
//! back, and the signature lets it keep its writer.

use mnemo_entry::Author;
use mnemo_wiki::{Revision, Seal, Write};

use crate::Error;
use crate::database::Database;

/// The server's secret. It is in the accounts database, and so in every backup.
pub(crate) struct Sealer([u8; 32]);

impl std::fmt::Debug for Sealer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Sealer(..)")
    }
}

/// Which of a write's claims its seal proves.
pub(crate) struct Vouched {
    /// Who made the entry.
    pub(crate) author: bool,
    /// Who wrote these words, and when.
    pub(crate) actor: bool,
}

impl Sealer {
    pub(crate) fn load(database: &Database) -> Result<Self, Error> {
        let new: [u8; 32] =
            mnemo_host::random_bytes().map_err(Error::io("the system's random source"))?;
        database.write(|db| {
            db.execute_batch("CREATE TABLE IF NOT EXISTS seal(id INTEGER PRIMARY KEY, secret BLOB NOT NULL) STRICT")?;
            db.execute("INSERT OR IGNORE INTO seal VALUES(1, ?)", [new])?;
            Ok(Self(db.query_row(
                "SELECT secret FROM seal",
                [],
                |row| row.get(0),
            )?))
        })
    }

    pub(crate) fn seal(&self, write: &Write) -> Seal {
        let mut bytes = [0; 32];
        bytes.copy_from_slice(self.halves(write).as_flattened());
        Seal::from_bytes(bytes)
    }

    pub(crate) fn check(&self, write: &Write) -> Vouched {
        let given = write.change.seal.map(Seal::to_bytes).unwrap_or_default();
        let [author, actor] = self.halves(write);
        // Hashes are compared, so the time taken tells nothing of the right value.
        let is = |given: &[u8], right: &[u8]| {
            Revision::derived(&[&self.0, given]) == Revision::derived(&[&self.0, right])
        };
        Vouched {
            author: is(&given[..16], &author),
            actor: is(&given[16..], &actor),
        }
    }

    fn halves(&self, Write { entry, change, .. }: &Write) -> [[u8; 16]; 2] {
        let keyed = |person: &Author, more: &[&str]| {
            let id = entry.id.to_bytes();
            let start = [
                &self.0,
                &id[..],
                person.name.as_bytes(),
                person.email.as_bytes(),
            ];
            let pieces: Vec<&[u8]> = start
                .into_iter()
                .chain(more.iter().map(|text| text.as_bytes()))
                .collect();
            Revision::derived(&pieces).to_bytes()
        };
        let write = format!(
            "{} {} {} {}",
            change.receipt, change.action, change.at, entry.state
        );
        let words = [
            &write,
            &entry.title,
            entry.description.as_deref().unwrap_or_default(),
            &entry.body,
        ];
        [keyed(&entry.author, &[]), keyed(&change.actor, &words)]
    }
}
