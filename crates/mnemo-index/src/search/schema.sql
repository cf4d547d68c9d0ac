CREATE TABLE texts(n INTEGER PRIMARY KEY, length, title, about, names, body);
CREATE TABLE terms(term TEXT PRIMARY KEY, entries) WITHOUT ROWID;
CREATE TABLE totals(entries, length);
INSERT INTO totals VALUES(0, 0);

CREATE TABLE postings(bucket INTEGER PRIMARY KEY, lists);
