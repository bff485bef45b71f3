-- Times are seconds since the epoch. Lists and mappings are JSON.

CREATE TABLE secrets (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE projects (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL,
    -- 0 once it is set aside, with all that refers to it, for another project of the same key.
    is_current INTEGER NOT NULL DEFAULT 1,
    members TEXT NOT NULL,
    title TEXT NOT NULL DEFAULT '',
    options TEXT NOT NULL DEFAULT '{}',
    is_connected INTEGER NOT NULL DEFAULT 0,
    extra_params TEXT NOT NULL DEFAULT '{}',
    mistake TEXT NOT NULL DEFAULT '',
    schedule TEXT NOT NULL DEFAULT '',
    scheduled_at REAL
);
CREATE UNIQUE INDEX current_projects ON projects (key) WHERE is_current;

CREATE TABLE queue (
    project INTEGER PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
    trigger TEXT NOT NULL,
    due_at REAL NOT NULL,
    -- Further requests may put the run off, but not beyond this.
    deadline REAL NOT NULL
);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    trigger TEXT NOT NULL,
    started_at REAL NOT NULL,
    finished_at REAL,
    reported_at REAL NOT NULL,
    stage TEXT NOT NULL DEFAULT 'Starting',
    done INTEGER NOT NULL DEFAULT 0,
    total INTEGER,
    summary TEXT,
    error TEXT NOT NULL DEFAULT ''
);
CREATE INDEX runs_by_project ON runs (project, id);
CREATE INDEX unfinished_runs ON runs (project) WHERE finished_at IS NULL;

CREATE TABLE decisions (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    about TEXT NOT NULL CHECK (about IN ('annotator', 'task')),
    subject TEXT NOT NULL,
    made_at REAL NOT NULL,
    decision TEXT NOT NULL,
    PRIMARY KEY (project, about, subject)
);
CREATE INDEX decisions_by_time ON decisions (project, about, made_at);
