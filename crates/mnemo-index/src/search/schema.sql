CREATE TABLE texts(n INTEGER PRIMARY KEY, length, title, about, names, body);
CREATE TABLE terms(term TEXT PRIMARY KEY, entries) WITHOUT ROWID;
CREATE TABLE totals(entries, length);
INSERT INTO totals VALUES(0, 0);

CREATE VIRTUAL TABLE words USING fts5(
  tokens, content='', columnsize=0, detail=none, tokenize="ascii tokenchars '!.'"
);
CREATE VIRTUAL TABLE postings USING fts5vocab(words, instance);
-- One segment a transaction: each further one is another seek for every term of a query.
INSERT INTO words(words, rank) VALUES('hashsize', 16777216);
