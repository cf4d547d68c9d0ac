CREATE TABLE texts(n INTEGER PRIMARY KEY, length, title, about, names, paths, body);
-- Counted for each wiki, so that one which a reader may not see does not sway their search.
CREATE TABLE terms(term TEXT, wiki, entries, PRIMARY KEY(term, wiki)) WITHOUT ROWID;

CREATE TABLE postings(bucket INTEGER PRIMARY KEY, lists);
-- Two bytes for each row of the segment.
CREATE TABLE lengths(segment INTEGER PRIMARY KEY, lengths);
