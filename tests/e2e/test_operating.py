"""Metrics, health, config files, logs and the example program."""

import json
import os
import re
import shutil
import subprocess

import pytest
from harness import missing, on
from harness.metrics import Endpoint
from harness.streams import ids
from harness.support import CACHE

ODD_TABLE = 'a"b\\c\nd'


@on("mysql-8.4", "mysql-5.7", "mariadb")
def test_metrics_pass_promtool_and_tell_the_truth(binlane, db, proxy):
    promtool = shutil.which("promtool") or shutil.which(CACHE / "promtool") or missing("promtool")
    db.sql(f"CREATE TABLE `{ODD_TABLE}` (id INT PRIMARY KEY); INSERT INTO `{ODD_TABLE}` VALUES (1)")
    link = proxy(db.server.port)
    url = db.server.url_for(port=link.port)
    run = binlane.start(
        "stream", url, "--include", db.glob, "--snapshot=initial", "--state=state", "--metrics=:0"
    )
    endpoint = Endpoint(run)
    run.wait_for_log("snapshot done")
    link.cut()
    db.sql(f"INSERT INTO `{ODD_TABLE}` VALUES (2), (3); DELETE FROM `{ODD_TABLE}` WHERE id = 1")
    end = db.server.end()
    checkpoint = f'checkpoint_position_bytes{{file="{end.file}"}}'
    run.wait_for(lambda: endpoint.samples().get(checkpoint) == end.offset, "the checkpoint")

    text = endpoint.get("/metrics")[1]
    checked = subprocess.run(
        [promtool, "check", "metrics"], input=text, text=True, capture_output=True, check=False
    )
    assert checked.returncode == 0, checked.stdout + checked.stderr
    samples = endpoint.samples()
    changes = f'changes_total{{db="{db.name}",table="a\\"b\\\\c\\nd",op="%s"}}'
    assert [samples[changes % op] for op in "rcd"] == [1, 2, 1]
    assert samples[f'streamed_position_bytes{{file="{end.file}"}}'] == end.offset
    assert (samples["lag_bytes"], samples["lag_seconds"], samples["reconnects_total"]) == (0, 0, 1)
    assert (samples["snapshot_rows_total"], samples["snapshot_tables_remaining"]) == (1, 0)
    assert samples["checkpoint_older_files"] == len(db.server.binlogs()) - 1
    retention = 30 * 86400 if db.server.flavor == "mysql-8.4" else float("inf")
    assert samples["checkpoint_purge_seconds"] == retention
    assert endpoint.get("/health")[0] == 200
    assert endpoint.get("/../../etc/passwd")[0] in (400, 404)
    link.close()
    run.wait_for(lambda: endpoint.get("/health")[0] == 503, "ill health")
    run.stop()


@pytest.mark.parametrize("threads", [[], ["--threads=1"], ["--threads=2"], ["--threads=4"]])
def test_a_stalled_sink_shows_as_lag_and_ill_health_and_loses_nothing(release_binlane, db, threads):
    db.sql("CREATE TABLE t (id INT, v LONGTEXT)")
    db.sql("".join(f"INSERT INTO t VALUES ({n}, REPEAT('x', 500000));" for n in range(200)))
    options = ["--until=end", "--metrics=127.0.0.1:0", *threads]
    run = release_binlane.start(*db.stream_arguments(), *options, stdout=subprocess.PIPE)
    endpoint = Endpoint(run)
    run.wait_for(lambda: "stalled" in endpoint.get("/health")[1], "the stall")
    samples = endpoint.samples()
    assert samples["healthy"] == 0
    assert samples["lag_bytes"] > 80_000_000
    assert samples["lag_seconds"] >= 4
    for session in db.server.dump_sessions():
        db.server.sql(f"KILL {session}")
    assert ids(run.each_record()) == list(range(200))
    assert run.wait().peak_rss < 32 * 2**20


CONFIGS = {
    "plain": "url = ${URL}\nfrom = {start}\nuntil = end\n"
    "include = {db}.a\ninclude = {db}.b\nddl = false\n",
    "windows": "\ufeff[binlane]\r\n; note\r\n  URL=${URL}  \r\n"
    "From\t=\t'{start}'\r\nUNTIL = END # note\r\n"
    'Include = "{db}.a"\r\nINCLUDE={db}.b\r\nLog_Level = ${LEVEL:-Warning}',
    "flags": "--url ${URL}\n--from={start}\n--until end\n--include {db}.[ab]\n--nest-json\n",
    "yaml": "url\u00a0:\u00a0${URL}\nfrom: {start}\nuntil: end\ninclude: {db}.?\nexclude: {db}.c\n",
}


@pytest.mark.parametrize("form", CONFIGS)
def test_config_files_as_people_save_them(binlane, db, form):
    for number, table in enumerate("abc"):
        db.sql(f"CREATE TABLE {table} (id INT); INSERT INTO {table} VALUES ({number})")
    text = CONFIGS[form].replace("{start}", str(db.start)).replace("{db}", db.name)
    (binlane.folder / "conf").write_bytes(text.encode())
    env = {"URL": db.server.url}
    assert ids(binlane.run("stream", "--config", "conf", env=env).records) == [0, 1]
    overridden = binlane.run(
        "stream", "--config=conf", "--from=now", env={**env, "BINLANE_FROM": "earliest"}
    )
    assert overridden.records == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "\nsnapshott = initial",
            'conf, line 2: unknown option "snapshott"; did you mean "snapshot"?',
        ),
        ("\n", "conf is empty"),
        ("state", "state: the value is empty"),
        ("ddl = maybe", "neither true nor false"),
        ("password = ${UNSET_VARIABLE}", "UNSET_VARIABLE is not set"),
    ],
)
def test_a_wrong_config_line_is_named(binlane, text, words):
    (binlane.folder / "conf").write_text(text)
    assert words in binlane.run("stream", "--config", "conf", status=2).stderr


def test_logs_have_levels_and_keep_names_as_text(binlane, db):
    db.sql('CREATE TABLE `\x1b[2J"` (id INT); SET binlog_format = STATEMENT')
    db.sql('INSERT INTO `\x1b[2J"` VALUES (1)')
    arguments = [*db.stream_arguments(), "--until=end", "--on-statement=warn"]
    text = binlane.run(*arguments).stderr
    assert "\\x1b[2J" in text
    assert "\x1b" not in text
    lines = [
        json.loads(line)
        for line in binlane.run(*arguments, "--log-format=json").stderr.splitlines()
    ]
    (warning,) = [line for line in lines if line["level"] != "info"]
    assert (warning["level"], len(lines) > 1) == ("warning", True)
    assert '\x1b[2J"' in warning["message"]
    assert binlane.run(*arguments, "--log-level=error").stderr == ""


def test_the_example_program_resumes_from_its_commit(binlane, server, db):
    command = [binlane.path.with_name("example_changes"), server.url, binlane.folder / "state"]

    def run():
        env = {**os.environ, "HOME": str(binlane.folder)}
        return subprocess.run(command, capture_output=True, text=True, check=True, env=env).stdout

    db.sql("CREATE TABLE t (id INT PRIMARY KEY, total DECIMAL(6,2), note TEXT)")
    assert run() == ""
    db.sql("INSERT INTO t VALUES (7, 9.5, NULL)")
    assert re.fullmatch(rf"bin\.\d+:\d+:0 {db.name}\.t id=7 total=9\.50 note=NULL\n", run())
    assert run() == ""
