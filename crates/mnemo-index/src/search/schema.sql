CREATE TABLE texts(n INTEGER PRIMARY KEY, length, title, about, names, paths, body);
CREATE TABLE terms(term TEXT PRIMARY KEY, entries) WITHOUT ROWID;
CREATE TABLE totals(entries, length);
INSERT INTO totals VALUES(0, 0);

CREATE TABLE postings(bucket INTEGER PRIMARY KEY, lists);
-- Two bytes for each row of the segment.
CREATE TABLE lengths(segment INTEGER PRIMARY KEY, lengths);
