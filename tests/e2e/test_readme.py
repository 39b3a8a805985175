"""The README's commands work as written, and the manual's links lead somewhere."""

import re
import shlex
import shutil

from harness import ROOT, parse_lines
from harness.streams import ids
from harness.targets import into

PLACEHOLDER = "mysql://user:password@host:3306"
TARGET = "postgres://user:password@host/copy"


def commands():
    text = (ROOT / "README.md").read_text(encoding="utf-8").replace("\\\n", "")
    blocks = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    return [
        words
        for block in blocks
        for line in block.splitlines()
        if (words := shlex.split(line, comments=True))
    ]


@into("postgres")
def test_the_programs_commands(binlane, fresh_server, target):
    server = fresh_server()
    db = server.database("shop")
    db.sql("CREATE TABLE orders (id INT PRIMARY KEY); INSERT INTO orders VALUES (1)")
    shutil.copy(server.rotate(), binlane.folder)
    server.sql(
        "CREATE USER user IDENTIFIED BY 'password';"
        "GRANT REPLICATION SLAVE, REPLICATION CLIENT, SELECT ON *.* TO user"
    )
    url = server.url_for("user", "password")
    copy, verify, follow, *others = [
        [word.replace(PLACEHOLDER, url).replace(TARGET, target.url) for word in words[1:]]
        for words in commands()
        if words[0] == "build/binlane"
    ]

    binlane.start(*copy).wait_for_log("snapshot done")
    run = binlane.start(*follow)
    run.wait_for_log("streaming from")
    db.sql("INSERT INTO orders VALUES (2)")
    assert ids(run.wait_for_records(1)) == [2]
    run.stop()
    assert binlane.run(*verify).stdout == "equal: 2 rows in 1 table\n"
    target.assert_equal(db)
    runs = {words[0]: binlane.run(*words) for words in others}
    assert ids(parse_lines((binlane.folder / "shop.jsonl").read_bytes())) == [1, 2]
    assert str(server.end()) in runs["state"].stdout
    assert ids(runs["read"].records) == [1]


def test_the_make_targets_exist():
    targets = {words[1] for words in commands() if words[0] == "make"}
    assert targets >= {"demo", "test"}
    assert targets <= set(re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
