"""Each database's own index of the words in texts, which `venues.word_index` reads.

SQLite drops a table's triggers when Django rebuilds it, so a migration that alters Text must add them again.
"""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

ADD = "INSERT INTO text_words (rowid, body) VALUES (new.id, new.body);"
REMOVE = "INSERT INTO text_words (text_words, rowid, body) VALUES ('delete', old.id, old.body);"
SQLITE = [
    """CREATE VIRTUAL TABLE text_words USING fts5(
        body, content=venues_text, content_rowid=id, detail=none, columnsize=0,
        tokenize='unicode61 remove_diacritics 0'
    )""",
    f"CREATE TRIGGER text_added AFTER INSERT ON venues_text BEGIN {ADD} END",
    f"CREATE TRIGGER text_removed AFTER DELETE ON venues_text BEGIN {REMOVE} END",
    f"CREATE TRIGGER text_changed AFTER UPDATE OF body ON venues_text BEGIN {REMOVE} {ADD} END",
    "INSERT INTO text_words (text_words) VALUES ('rebuild')",
]

# PostgreSQL refuses a vector of over 1 MB. Its parser would keep addresses and paths whole, and skip tags.
PLAIN = "left(body, 200000)"
for mark in "./@~<&":
    PLAIN = f"replace({PLAIN}, '{mark}', ' ')"
VECTOR = f"to_tsvector('simple', {PLAIN})"
POSTGRESQL = [
    f"CREATE INDEX text_words ON venues_text USING gin ({VECTOR})",
    # Left to itself, the planner parses every text again when the word is a common one.
    f"""CREATE FUNCTION texts_with_words(query text) RETURNS SETOF bigint LANGUAGE sql STABLE
        SET enable_seqscan = off SET work_mem = '64MB' SET jit = off
        AS $$ SELECT id FROM venues_text WHERE {VECTOR} @@ to_tsquery('simple', query) $$""",
]
FORWARD = {"sqlite": SQLITE, "postgresql": POSTGRESQL}
BACKWARD = {
    "sqlite": [
        *(f"DROP TRIGGER text_{event}" for event in ("added", "removed", "changed")),
        "DROP TABLE text_words",
    ],
    "postgresql": ["DROP FUNCTION texts_with_words", "DROP INDEX text_words"],
}


def create(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in FORWARD[editor.connection.vendor]:
        editor.execute(statement)


def drop(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in BACKWARD[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("venues", "0011_erasures")]

    operations = [migrations.RunPython(create, drop)]
