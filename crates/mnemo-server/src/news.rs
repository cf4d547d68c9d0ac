//! How far each account has read the news of each project.

use mnemo_orchestrator::NewsMarks;

use crate::database::{parsed, rows};
use crate::{App, Caller, Error};

impl App {
    pub(crate) fn news_marks(&self, caller: &Caller) -> Result<NewsMarks, Error> {
        let sql = "SELECT project, mark FROM news_marks WHERE account = ?";
        let read = |row: &rusqlite::Row<'_>| Ok((parsed(row, 0)?, row.get::<_, String>(1)?));
        let stored = (self.database()).read(|db| rows(db, sql, [caller.name()], read))?;
        let marks = stored.into_iter();
        Ok(marks
            .filter_map(|(project, mark)| Some((project, serde_json::from_str(&mark).ok()?)))
            .collect())
    }

    pub(crate) fn mark_news_read(&self, caller: &Caller, marks: &NewsMarks) -> Result<(), Error> {
        self.database().write(|db| {
            for (project, mark) in marks {
                let mark = serde_json::json!(mark).to_string();
                db.execute(
                    "INSERT OR REPLACE INTO news_marks VALUES(?, ?, ?)",
                    [caller.name(), project.as_str(), &mark],
                )?;
            }
            Ok(())
        })
    }
}
