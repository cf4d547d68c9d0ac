CREATE TABLE texts(n INTEGER PRIMARY KEY, length, title, about, names, paths, body);
-- Counted for each wiki, so that one which a reader may not see does not sway their search.
-- `first` and `last` bound the segments that hold the term.
CREATE TABLE terms(term TEXT, wiki, entries, first, last, PRIMARY KEY(term, wiki)) WITHOUT ROWID;

CREATE TABLE postings(bucket INTEGER PRIMARY KEY, lists);
-- Two bytes for each row of the segment.
CREATE TABLE lengths(segment INTEGER PRIMARY KEY, lengths);
