//! A disposable SQLite copy of any wiki, for search and listings.
