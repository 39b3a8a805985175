"""Files and pipes: exactly once across kills, rotation, full disks and readers that go away."""

import contextlib
import fcntl
import os
import random
import resource
import struct
import subprocess
import termios
import time

import pytest
from harness import assert_replays, parse_lines
from harness.workload import writing

TO_FILE = ["--to", "out.jsonl", "--state", "state"]


def read_all(folder):
    contents = [path.read_bytes() for path in sorted(folder.glob("out*.jsonl"))]
    assert all(data.endswith(b"\n") for data in contents if data)
    return parse_lines(b"".join(contents))


def size_of_all(folder):
    with contextlib.suppress(FileNotFoundError):
        return sum(path.stat().st_size for path in folder.glob("out*.jsonl"))
    return 0


def fill(db, rows=3000):
    db.sql("CREATE TABLE IF NOT EXISTS t (id INT PRIMARY KEY AUTO_INCREMENT, pad TEXT)")
    for _ in range(rows // 100):
        db.sql("INSERT INTO t (pad) VALUES " + ", ".join(["(REPEAT('x', 300))"] * 100))


def finish(binlane, db, *arguments, **options):
    return binlane.run(*db.stream_arguments(), "--until", "end", *arguments, **options)


@pytest.mark.parametrize("rotation", [[], ["--rotate-size", "20000"]], ids=["whole", "rotated"])
def test_kills_lose_and_repeat_nothing(binlane, db, tmp_path, rotation):
    chance = random.Random(5)
    with writing(db) as changes:
        for kill in range(16):
            before = size_of_all(tmp_path)
            run = binlane.start(*db.stream_arguments(), *TO_FILE, *rotation)
            if kill % 4:
                run.wait_for(lambda before=before: size_of_all(tmp_path) > before)
            time.sleep(chance.uniform(0, 0.3))
            assert run.status is None, run.stderr
            run.kill()
    finish(binlane, db, *TO_FILE, *rotation)
    records = read_all(tmp_path)
    assert len(records) == changes.result()
    assert records == binlane.changes(db)
    assert_replays(db, records)
    assert (len(list(tmp_path.glob("out*.jsonl"))) > 2) == bool(rotation)


@pytest.mark.parametrize("state", [[], ["--state", "state"]], ids=["stateless", "with state"])
def test_an_idle_file_rotates_by_time(binlane, db, tmp_path, state):
    fill(db, 100)
    run = binlane.start(*db.stream_arguments(), "--to", "out.jsonl", "--rotate-time", "1s", *state)
    run.wait_for((tmp_path / "out.0000000001.jsonl").exists)
    fill(db, 100)
    run.wait_for((tmp_path / "out.0000000002.jsonl").exists)
    run.wait_for(lambda: len(read_all(tmp_path)) == 200)
    run.stop()
    assert read_all(tmp_path) == binlane.changes(db)


@pytest.mark.parametrize("state", [[], ["--state", "state"]], ids=["no state", "state"])
def test_a_record_that_is_written_in_pieces_stays_in_one_file(binlane, db, tmp_path, state):
    db.sql("""CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB, v LONGTEXT, nothing TEXT, e TEXT);
              INSERT INTO t VALUES (1, REPEAT(x'00ff7f01fe', 999999), REPEAT('é"\\n', 999999),
                                    NULL, '');
              UPDATE t SET e = 'changed'; INSERT INTO t (id) VALUES (2)""")
    finish(binlane, db, "--to", "out.jsonl", "--rotate-size", "1M", *state)
    records = read_all(tmp_path)
    assert_replays(db, records)
    assert records[1]["before"] == records[0]["after"]
    assert len(list(tmp_path.glob("out*.jsonl"))) >= 3


def test_a_giant_value_takes_little_more_memory_than_its_event(release_binlane, db, tmp_path):
    size = 60 * 2**20
    db.sql(f"CREATE TABLE t (b LONGBLOB); INSERT INTO t VALUES (REPEAT('x', {size}))")
    run = release_binlane.start(*db.stream_arguments(), "--to", "out.jsonl")
    run.wait_for(lambda: size_of_all(tmp_path) > size * 4 / 3, "the record")
    assert run.stop().peak_rss < size + 32 * 2**20
    assert read_all(tmp_path)[0]["after"] == {"b": "eHh4" * (size // 3)}


def test_without_a_state_the_file_is_appended_to(binlane, db, tmp_path):
    fill(db, 100)
    for _ in range(2):
        assert finish(binlane, db, "--to", "out.jsonl").stdout == ""
    assert read_all(tmp_path) == binlane.changes(db) * 2


def test_running_out_of_room_loses_nothing(binlane, db, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

    fill(db, 100)
    finish(binlane, db, *TO_FILE)
    fill(db)
    run = finish(binlane, db, *TO_FILE, status=1, preexec_fn=limit_file_size)
    assert "out.jsonl: File too large" in run.stderr
    assert 100 <= len(read_all(tmp_path)) < 3100
    finish(binlane, db, *TO_FILE)
    assert read_all(tmp_path) == binlane.changes(db)


def test_a_full_device_does_not_advance_the_state(binlane, db):
    fill(db, 100)
    run = finish(binlane, db, "--to", "/dev/full", "--state", "state", status=1)
    assert "No space left" in run.stderr
    assert len(binlane.changes(db, "--state", "state")) == 100


@pytest.mark.parametrize(("to", "state"), [("other", "state"), ("out.jsonl", "other")])
def test_a_second_process_is_kept_out(binlane, db, tmp_path, to, state):
    fill(db, 100)
    first = binlane.start(*db.stream_arguments(), *TO_FILE)
    first.wait_for(lambda: size_of_all(tmp_path))
    assert "another process" in finish(binlane, db, "--to", to, "--state", state, status=3).stderr
    binlane.run("state", "show", "--state", "state")
    first.stop()
    finish(binlane, db, *TO_FILE)
    assert read_all(tmp_path) == binlane.changes(db)


def test_a_changed_file_is_refused_and_left_alone(binlane, db, tmp_path):
    fill(db, 100)
    finish(binlane, db, *TO_FILE)
    out = tmp_path / "out.jsonl"
    whole = out.read_bytes()
    for content, words in [
        (whole[:-1], "shorter"),
        (whole.replace(b"x", b"y"), "another file"),
        (whole + b"a note\n", "did not write"),
    ]:
        out.write_bytes(content)
        assert words in finish(binlane, db, *TO_FILE, status=3).stderr
        assert out.read_bytes() == content

    fill(db, 100)
    finish(binlane, db, "--to", "next.jsonl", "--state", "state")
    assert parse_lines(whole + (tmp_path / "next.jsonl").read_bytes()) == binlane.changes(db)


def test_redirected_output_starts_on_a_new_line_after_a_torn_one(binlane, db, tmp_path):
    fill(db, 100)
    with (tmp_path / "out").open("ab", buffering=0) as out:
        out.write(b'{"op":')
        finish(binlane, db, "--state", "state", stdout=out)
    assert parse_lines((tmp_path / "out").read_bytes().partition(b"\n")[2]) == binlane.changes(db)


def start_stalled(binlane, db):
    """Returns a run whose reader has taken nothing, once the pipe is well filled."""
    fill(db)
    run = binlane.start(*db.stream_arguments(), "--state", "state", stdout=subprocess.PIPE)

    def queued():
        return struct.unpack("i", fcntl.ioctl(run.process.stdout, termios.FIONREAD, bytes(4)))[0]

    run.wait_for(lambda: queued() > 30000)
    return run


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_stalled_pipe_is_left_with_whole_lines(binlane, db, ending):
    run = start_stalled(binlane, db)
    getattr(run, ending)()
    data = run.process.stdout.read()
    assert data.endswith(b"\n")
    assert_replays(db, parse_lines(data) + binlane.changes(db, "--state", "state"))


def test_a_closed_pipe_is_a_clean_stop(binlane, db):
    run = start_stalled(binlane, db)
    run.process.stdout.close()
    run.wait()


def test_a_closed_pipe_is_noticed_while_idle(binlane, db):
    fill(db, 100)
    run = binlane.start(*db.stream_arguments(), stdout=subprocess.PIPE)
    assert all(run.process.stdout.readline() for _ in range(100))
    run.process.stdout.close()
    run.wait()


def test_a_non_blocking_pipe_gets_everything(binlane, db):
    fill(db)
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    run = binlane.start(*db.stream_arguments(), "--until", "end", stdout=writer)
    os.close(writer)
    with open(reader, "rb") as pipe:
        assert parse_lines(pipe.read()) == binlane.changes(db)
    run.wait()
