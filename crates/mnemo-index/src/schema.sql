-- Every process parses this schema when it opens the index, so it stays small.
CREATE TABLE wikis(n INTEGER PRIMARY KEY, label, cursor, entries, length);

CREATE TABLE entries(
  n INTEGER PRIMARY KEY, wiki, space, id, revision, state, key, number, name,
  title, description, summary, form, type, kind, author_name, author_email, folded_editor,
  created, updated, area, project, agent, pinned, unreviewed, parent, conflict_of, successor,
  source_file, surface, index_title, origin, ref, bytes, log_time, loaded, index_line, index_heading,
  editor_name, editor_email, words, meaning, under_review, proposed, view, clashes, commands, stops,
  is_agreement, waiting
);
CREATE UNIQUE INDEX by_id ON entries(id, wiki, view);
CREATE INDEX by_number ON entries(number);
-- Covers what briefs and counts filter by: only the rows that are returned are read.
CREATE INDEX by_time ON entries(
  updated, number, space, state, wiki, project, area, agent, surface, form, type, kind, pinned,
  editor_email, editor_name, view
);
CREATE INDEX by_pin ON entries(updated, number, space) WHERE pinned;
CREATE INDEX by_area ON entries(updated, number, space) WHERE area IS NOT NULL;
CREATE INDEX by_loaded ON entries(updated, number, space) WHERE loaded IS NOT NULL;
CREATE INDEX by_review ON entries(updated, number, space) WHERE under_review;
CREATE INDEX by_unreviewed ON entries(updated, number, space) WHERE unreviewed;
CREATE INDEX by_parent ON entries(parent) WHERE parent IS NOT NULL;
CREATE INDEX by_conflict ON entries(updated, number, space) WHERE conflict_of IS NOT NULL;

-- Each entry under the `links::alias` of its name, key, source file and title.
CREATE TABLE aliases(alias, entry, PRIMARY KEY(alias, entry)) WITHOUT ROWID;
CREATE INDEX by_successor ON entries(successor) WHERE successor IS NOT NULL;

-- A link's target is there as the id that it was tied to, and as the alias of what was written.
CREATE TABLE links(target, source, PRIMARY KEY(target, source)) WITHOUT ROWID;
CREATE INDEX links_by_source ON links(source);

-- Each pattern of a rule about commands, under its `CommandPattern::key`.
CREATE TABLE stops(key, wiki, pattern, id, PRIMARY KEY(key, wiki, pattern, id)) WITHOUT ROWID;

-- Each version for a branch. `shown` is the view that has its text, unless it is a removal.
CREATE TABLE branches(
  id, wiki, space, project, version, bit, pending, shown, branch, PRIMARY KEY(id, wiki, bit)
) WITHOUT ROWID;

CREATE TABLE log(
  n INTEGER PRIMARY KEY, wiki, space, id, revision, parent, state, key, title, project, code, item,
  action, actor_name, actor_email, folded_actor, at, undoes_code, undoes_item, log_time, via, proposed
);
CREATE INDEX log_by_time ON log(log_time);
CREATE INDEX log_by_id ON log(id);
CREATE INDEX log_by_code ON log(code, item);
CREATE INDEX log_by_undo ON log(undoes_code) WHERE undoes_code IS NOT NULL;
CREATE INDEX log_by_purge ON log(log_time) WHERE action = 'knowledge.purge';

-- What a line of the log tells the team, or only the person in `to_name` and `to_email`.
CREATE TABLE news(
  line, place, what, is_agreement, by_name, by_email, folded_by, to_name, to_email, PRIMARY KEY(line, place)
) WITHOUT ROWID;
