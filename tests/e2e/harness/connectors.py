"""Debezium connectors' configurations, for the tests of what they do."""

import json

UNWRAP = "io.debezium.transforms.ExtractNewRecordState"
KAFKA = "org.apache.kafka.connect.transforms."


def run_connector(binlane, db, properties, *arguments, **options):
    """Streams the database's changes so far."""
    return start_connector(binlane, db, properties, "--until", "end", *arguments).wait(**options)


def start_connector(binlane, db, properties, *arguments):
    """The records have no schemas and there are no schema changes, unless the properties say so."""
    config = {
        "connector.class": "io.debezium.connector.mysql.MySqlConnector",
        "snapshot.mode": "no_data",
        "include.schema.changes": False,
        "key.converter.schemas.enable": False,
        "value.converter.schemas.enable": False,
    }
    config |= {} if "database.server.name" in properties else {"topic.prefix": "shop"}
    (binlane.folder / "connector.json").write_text(json.dumps(config | properties))
    return binlane.start(*db.stream_arguments(), "--config", "connector.json", *arguments)
