BEGIN TRANSACTION;
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "notes" VALUES('server a model','{"server": "llamacpp"}');
CREATE TABLE replies (
        key BLOB PRIMARY KEY,
        text BLOB NOT NULL,
        finish TEXT NOT NULL,
        input_tokens INTEGER NOT NULL,
        output_tokens INTEGER NOT NULL
    , details TEXT);
INSERT INTO "replies" VALUES(X'4BA376B831652C80E5A9868C64A54B198369E1CF5F32A36901EE01FAABBA792B',X'C38573','length',3,2,'{}');
COMMIT;
PRAGMA user_version = 2;
