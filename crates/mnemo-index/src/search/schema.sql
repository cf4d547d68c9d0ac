CREATE TABLE texts(n INTEGER PRIMARY KEY, length, title, about, names, paths, body);
-- Counted for each wiki, so that one which a reader may not see does not sway their search.
-- `first` and `last` bound the segments that hold the term.
CREATE TABLE terms(term TEXT, wiki, entries, first, last, PRIMARY KEY(term, wiki)) WITHOUT ROWID;

CREATE TABLE postings(bucket INTEGER PRIMARY KEY, lists);
-- Two bytes for each row of the segment.
CREATE TABLE lengths(segment INTEGER PRIMARY KEY, lengths);

-- What an entry claims, as JSON, and the keys under which an entry that clashes with it looks for it.
CREATE TABLE gists(n INTEGER PRIMARY KEY, updated, gist);
CREATE TABLE gist_keys(key, wiki, updated, entry, PRIMARY KEY(key, wiki, updated, entry)) WITHOUT ROWID;
