-- A removed account keeps its row, so that nobody inherits its name, its entries or its personal space.
CREATE TABLE accounts(
    name TEXT PRIMARY KEY COLLATE NOCASE,
    email TEXT COLLATE NOCASE,
    role TEXT NOT NULL,
    owner TEXT REFERENCES accounts,
    owner_set_by TEXT,
    may_create_agents INTEGER NOT NULL,
    removed INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE tokens(
    id TEXT PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    account TEXT NOT NULL REFERENCES accounts,
    label TEXT NOT NULL,
    issued_by TEXT NOT NULL,
    issued INTEGER NOT NULL
) STRICT;

CREATE TABLE projects(
    key TEXT PRIMARY KEY,
    members TEXT NOT NULL,
    guests INTEGER NOT NULL
) STRICT;

CREATE TABLE grants(
    project TEXT NOT NULL REFERENCES projects,
    account TEXT NOT NULL REFERENCES accounts,
    access TEXT NOT NULL,
    PRIMARY KEY(project, account)
) STRICT;

CREATE TABLE personal_spaces(
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL UNIQUE REFERENCES accounts,
    creator TEXT NOT NULL REFERENCES accounts
) STRICT;

CREATE TABLE audit(
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    account TEXT,
    project TEXT,
    detail TEXT NOT NULL
) STRICT;

CREATE TABLE checkouts(
    account TEXT NOT NULL,
    project TEXT NOT NULL,
    checkout TEXT NOT NULL,
    session TEXT NOT NULL,
    at INTEGER NOT NULL,
    auto_memory INTEGER NOT NULL,
    pending_files INTEGER NOT NULL,
    PRIMARY KEY(account, project, checkout)
) STRICT;

CREATE TABLE chats(
    account TEXT NOT NULL,
    project TEXT NOT NULL,
    checkout TEXT NOT NULL,
    session TEXT NOT NULL,
    at INTEGER NOT NULL,
    auto_memory INTEGER NOT NULL,
    PRIMARY KEY(account, project, checkout, session)
) STRICT;
