import json

DESCRIBE = """
import json
from django.db import connection
look, found = connection.introspection, {}
# Django's own migrations give these wider ids than its models do. Earmark has no groups or permissions.
unused = {"auth_group_permissions", "auth_user_groups", "auth_user_user_permissions"}
with connection.cursor() as cursor:
    for table in set(look.table_names()) - unused:
        columns = [(c.name, c.type_code, c.null_ok, c.default) for c in look.get_table_description(cursor, table)]
        rules = look.get_constraints(cursor, table).values()
        rules = {repr([each[key] for key in ("columns", "unique", "check", "foreign_key")]) for each in rules}
        found[table] = sorted(map(repr, columns)), sorted(rules)
    cursor.execute("SELECT app, name FROM django_migrations ORDER BY 1, 2")
    print(json.dumps([found, cursor.fetchall()]))
"""


def test_a_new_database_is_as_the_migrations_would_make_it(earmark, tmp_path):
    def described(installation):
        return json.loads(installation("shell", "-v0", "-c", DESCRIBE).stdout)

    earmark("link")
    with type(earmark)(tmp_path / "migrated") as migrated:
        migrated("migrate")
        tables, migrations = described(migrated)
    assert "annotation_annotation" in tables
    assert described(earmark) == [tables, migrations]
