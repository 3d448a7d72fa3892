"""Ratings, events and items, as people save them and as they are published."""

import csv
import gzip
import io
import json
import random
import resource
from datetime import UTC, datetime, timedelta

import pytest
from stored import records

ROWS = [("ann", "007", 4.5), ("ann", "x y", 3.0), ("bob", "é", -2.0), ("bob", "007", 1234.5)]
CLEAN = "user,item,rating\n" + "".join(f"{u},{i},{v}\n" for u, i, v in ROWS)
BODY = CLEAN.split("\n", 1)[1]
OBJECTS = [{"userId": u, "movieId": i, "rating": v} for u, i, v in ROWS]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def zstd(raw):
    """One frame with one stored block."""
    return b"\x28\xb5\x2f\xfd\x00\x58" + (len(raw) << 3 | 1).to_bytes(3, "little") + raw


def read(rankfold, content, *flags, kind="ratings"):
    """The entries that a file gives, as (user, item, value[, time]), sorted."""
    rankfold.run("ingest", kind, "index", rankfold.write("in", content), *flags)
    lines = [line for line in records(rankfold, "index") if "record" not in line]
    return sorted(
        (e["user"], e["item"], e["value"], *([e["time"]] if "time" in e else [])) for e in lines
    )


def refusal(rankfold, content, *flags, kind="ratings", **popen):
    rankfold.write("in", content)
    message = rankfold.error("ingest", kind, "index", "in", *flags, **popen)
    assert not (rankfold.directory / "index").exists()
    return message


SAVED = {
    "no header": BODY,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "colons": BODY.replace(",", "::"),
    "spaces": CLEAN.replace("x y", '"x y"').replace(",", "   "),
    "decimal commas": EUROPEAN.replace("1234", "1.234"),
    "decimal commas, no header": EUROPEAN.split("\n", 1)[1].replace("1234", "1\u00a0234"),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"').replace("-", "\u2212"),
    "excel": "\ufeffsep=;\r\n" + EUROPEAN.replace("\n", ";\r\n") + ";;;\r\n",
    "old mac": CLEAN.replace("\n", "\r").rstrip(),
    "title": "Shop ratings,,\nExported,2024-01-02,\n,,\n" + CLEAN.replace("\nbob", "\n \n\nbob"),
    "comments": "# made by a script\n# user,item,rating\n" + BODY,
    "padded": CLEAN.replace(",", " , "),
    "reordered": "Score,n,Product ID,CUSTOMER_ID\n"
    + "".join(f"{v},1,{i},{u}\n" for u, i, v in ROWS),
    "joined files": CLEAN.replace("\nbob,é", "\nuser,item,rating\nbob,é"),
    "json lines": "".join(json.dumps(each) + "\r\n\n" for each in OBJECTS),
    "json array": json.dumps(OBJECTS, indent=2),
    "gzip": gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()),
    "zstd": zstd(CLEAN.encode()),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_saved_reads_like_the_clean_one(rankfold, name):
    assert read(rankfold, SAVED[name]) == sorted(ROWS)


@pytest.mark.parametrize("encoding", ["UTF-16", "windows-1252"])
def test_an_encoding_is_named_and_never_guessed(rankfold, encoding):
    message = refusal(rankfold, CLEAN.encode(encoding))
    assert "--encoding" in message and ("in:1:" if encoding == "UTF-16" else "in:4:") in message
    assert read(rankfold, CLEAN.encode(encoding), "--encoding", encoding) == sorted(ROWS)


@pytest.mark.parametrize(("delimiter", "end"), [(",", "\r\n"), ("\t", "\n"), (";", "\r")])
def test_random_cells_through_a_pipe_agree_with_python(rankfold, delimiter, end):
    """Long enough that rows, quotes and characters straddle the reader's chunks."""
    generator = random.Random(5)
    letters = 'ab,;"\n\r é猫😀'
    rows = [
        (f"u{n}", "<" + "".join(generator.choices(letters, k=n % 90)) + ">", n / 8 + 1 / 16)
        for n in range(20_000)
    ]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=end, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([("user", "item", "rating"), *rows])
    rankfold.run(
        "ingest", "ratings", "index", "-", stdin=gzip.compress(text.getvalue().encode(), 1)
    )
    found = [
        (e["user"], e["item"], e["value"]) for e in records(rankfold, "index") if "record" not in e
    ]
    assert sorted(found) == sorted(rows)


def test_ids_stay_as_they_are(rankfold):
    ids = ["007", "7", "7.0", "NA", "a/b c", "9007199254740993", "1e3", "#1"]
    assert read(rankfold, "".join(f"{i},{i},1\n" for i in ids)) == sorted((i, i, 1) for i in ids)


def test_a_shop_export_goes_by_its_names(rankfold):
    text = "order_id,customer_email,sku,quantity,date\n1,a@b.c,S-1,2,2024-03-05\n"
    assert read(rankfold, text, kind="events") == [("a@b.c", "S-1", 2, "2024-03-05T00:00:00Z")]


def test_event_types_have_weights(rankfold):
    text = "user,item,action\na,x,view\na,y,Buy\na,z,scroll\n"
    flags = ["--type-column", "action", "--event-weight", "view=0.1", "--event-weight", "buy=3"]
    assert "in:4: the event type 'scroll'" in refusal(rankfold, text, *flags, kind="events")
    flags += ["--event-weight", "scroll=0"]
    assert read(rankfold, text, *flags, kind="events") == [("a", "x", 0.1), ("a", "y", 3)]


@pytest.mark.parametrize(
    ("cell", "flags"),
    [
        ("1710513000", []),
        ("1710513000000", []),
        ("2024-03-15T20:00:00+05:30", []),
        ("2024/03/15 14:30", []),
        ("15.03.2024 14:30:00", []),
        ("3/15/24 2:30 PM", []),
        ("Fri, 15 Mar 2024 14:30:00 GMT", []),
        ("45366.6041666667", []),
        ("20240315143000", []),
        ("14h30 2024 03 15", ["--time-format", "%Hh%M %Y %m %d"]),
    ],
)
def test_times(rankfold, cell, flags):
    text = f'user,item,rating,time\na,x,1,"{cell}"\n'
    assert read(rankfold, text, *flags) == [("a", "x", 1, "2024-03-15T14:30:00Z")]


def test_a_date_and_a_time_of_day_are_joined(rankfold):
    text = "user,item,rating,Date,Time\na,x,1,15/03/2024,14:30\n"
    assert read(rankfold, text) == [("a", "x", 1, "2024-03-15T14:30:00Z")]


def test_the_last_date_of_a_long_file_settles_the_first(rankfold):
    text = "user,item,date\n" + "".join(f"u,i{n},01/02/2024\n" for n in range(70_000))
    assert "--time-format" in refusal(rankfold, text, "--skip-bad-rows", kind="events")
    entries = read(rankfold, text + "v,i,13/02/2024\n", kind="events")
    assert entries[0][3] == "2024-02-01T00:00:00Z"


def test_a_json_key_may_first_come_late(rankfold):
    text = "".join(f'{{"user":"u","item":{n}}}\n' for n in range(1000))
    text += '{"user":"v","item":"x","quantity":3,"timestamp":86400}\n'
    assert read(rankfold, text, kind="events")[-1] == ("v", "x", 3, "1970-01-02T00:00:00Z")


def test_a_count_under_two_keys_is_not_taken_for_none(rankfold):
    text = '{"user":"a","item":"x","value":3}\n{"user":"a","item":"y","count":2}\n'
    assert "--value-column" in refusal(rankfold, text, kind="events")


DAY = "2005-09-06T00:00:00Z"
PUBLISHED = {
    "movielens 100k": ("6\t42\t3\t1125964800\n", ("6", "42", 3, DAY)),
    "movielens 1m": ("6::042::3.5::1125964800\n", ("6", "042", 3.5, DAY)),
    "netflix": ("1:\n9,5,2004-01-01\n42:\n6,3,2005-09-06\n", ("6", "42", 3, DAY)),
    "amazon 2014": (
        '{"reviewerID": "A6", "asin": "042", "reviewerName":"N","helpful": [0, 0], "overall": 3.0,'
        ' "unixReviewTime": 1125964800, "reviewTime": "09 6, 2005"}\n',
        ("A6", "042", 3, DAY),
    ),
    "amazon 2023": (
        '{"rating": 3.0, "title": "t", "images": [{"a": 1}], "asin": "B1", "parent_asin": "B0",'
        ' "user_id": "A6", "timestamp": 1125964800000, "helpful_vote": 0}\n',
        ("A6", "B0", 3, DAY),
    ),
    "last.fm 360k": (f"{'a' * 40}\t\tdie ärzte\t1099\n", ("a" * 40, "die ärzte", 1099)),
    "last.fm 1k": (f"user_1\t{DAY}\tf1b1\tDeep Dish\t\tSong\n", ("user_1", "Deep Dish", 1, DAY)),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_layouts(rankfold, name):
    text, entry = PUBLISHED[name]
    assert read(rankfold, text, kind="events" if "last" in name else "ratings")[0] == entry


@pytest.mark.parametrize(
    ("name", "delimiter", "header"),
    [
        ("ml-small/ratings.csv", ",", 1),
        ("movietweetings/ratings.dat", "::", 0),
        ("lastfm/user_artists.dat", "\t", 1),
    ],
)
def test_published_files(rankfold, data, name, delimiter, header):
    def entry(user, item, value, *seconds):
        times = [datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=int(s)) for s in seconds]
        return (user, item, float(value), *(t.isoformat()[:19] + "Z" for t in times))

    lines = (data / name).read_text().splitlines()[header:]
    expected = sorted(entry(*line.split(delimiter)) for line in lines)
    assert read(rankfold, (data / name).read_bytes()) == expected


def catalogue(rankfold, path):
    rankfold.run("ingest", "ratings", "index", "-", stdin="a,x,1\n")
    rankfold.run("ingest", "items", "index", path)
    return {e["id"]: e for e in records(rankfold, "index") if e.get("record") == "item"}


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ('movieId,title,genres\n1,"Good, Bad",Action|War\n', ["Action", "War"]),
        ("1::Good, Bad::Action|War\n", ["Action", "War"]),
        ("1|Good, Bad|01-Jan-1995||http://x|0|1" + "|0" * 15 + "|1|0\n", ["Action", "War"]),
        ("1,1966,Good, Bad\n2,NULL,Up\n", []),
        ('{"asin":"1","title":"Good, Bad","categories":[["Action"],["War"]]}', ["Action", "War"]),
        ("Name;ID;Tags\nGood, Bad;1;['Action', 'War']\n", ["Action", "War"]),
    ],
)
def test_catalogues(rankfold, text, tags):
    item = catalogue(rankfold, rankfold.write("in", text))["1"]
    assert (item["title"], item.get("tags", [])) == ("Good, Bad", tags)


def test_titles_with_stray_quotes(rankfold, data):
    path = data / "lastfm" / "artists.dat"
    rows = [line.split("\t") for line in path.read_text().rstrip("\n").split("\n")[1:]]
    titles = {key: item["title"] for key, item in catalogue(rankfold, path).items()}
    assert titles == {row[0]: row[1].strip(" ") for row in rows}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a,x,5\nb,y\nc,z,1\n", "in:2: the row has 2 cells"),
        ("user,item,rating\na,x,4,5\nb,y,3,5\n", "in:2: the row has 4 cells"),
        ('a,"x\ny",5\n\n,y,3\n', "in:4: the user is empty"),
        ('a,x,5\nb,"y,3\nc,z,1\n', "in:2: a quote is opened"),
        ("kunde,artikel,note\na,x,5\n", "--user-column and --item-column and --value-column"),
        ("user,movie_id,book_id,rating\na,1,2,5\n", "--item-column"),
        ("a,x,1710513000\n", "--time-column 3"),
        ("a,x,20240315\n", "--time-column 3"),
        ('a,x,4.125\nb,y,"3,5"\n', "--decimal"),
        ('a\tw\t1\na\t"x\t4\nb\ty"\t3\n', "in:2: a quote opened here spans 2 lines"),
        ('a,x,"1,234"\nb,y,7\n', "--decimal"),
        ("a,x,5,2024-02-30\n", "in:1: the time '2024-02-30'"),
        ('{"user":"a","item":"x","value":1}\n{"user":"a",\n', "in:2: this is not valid JSON"),
        ('// export\n{"user":"a","item":"x","value":1}\n', "in:1: this is not valid JSON"),
        ('{"user":"a","item":["x"],"value":1}\n', "array or object"),
        ('[{"user":"a","item":"x","value":1},\n', "cut short"),
        (gzip.compress(CLEAN.encode())[:-3], "cut short"),
        (gzip.compress(CLEAN.encode())[:-8] + bytes(8), "damaged"),
        (b"PK\x03\x04rest", "save it as CSV"),
        ("\n", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_refusal_names_the_cause(rankfold, content, words):
    assert words in refusal(rankfold, content)


@pytest.mark.parametrize("threads", [1, 2])
def test_bad_rows_are_skipped_only_when_asked(rankfold, threads):
    rankfold.write("in", CLEAN + "c,x\nc,y,four\nc,z,1\n")
    words = ["ingest", "ratings", "index", "in", "--skip-bad-rows", "--threads", threads]
    (summary,) = rankfold.json(*words)["files"]
    assert (summary["rows"], summary["skipped_rows"]) == (5, 2)


def cap_memory_and_time():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def bomb(start, unit, mebibytes):
    return gzip.compress(start) + gzip.compress(unit * ((1 << 20) // len(unit))) * mebibytes


TOO_MUCH = {
    "line": ("ratings", bomb(b"a,x,5\n", b"a", 4000)),
    "open quote": ("ratings", bomb(b'a,x,5\nb,"', b"a,b,1\n", 4000)),
    "cells": ("ratings", bomb(b"", b"a,", 40)),
    "id": ("ratings", b"a" * 5000 + b",x,5\n"),
    "nesting": ("ratings", b'{"user":' + b"[" * 100_000 + b"]" * 100_000 + b"}"),
    "document": ("text", bomb(b"id,text\n1,", b"word ", 40)),
    "rows": ("matrix", b"%%MatrixMarket matrix coordinate real general\n4000000000 2 1\n1 1 1\n"),
    "index": ("matrix", b"1 4000000000:1\n"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_input_past_a_limit_is_refused_within_bounds(rankfold, name):
    kind, content = TOO_MUCH[name]
    flags = ["--threads", 2]
    assert "limit" in refusal(rankfold, content, *flags, kind=kind, preexec_fn=cap_memory_and_time)


def test_a_first_row_that_may_be_a_header_is_pointed_out(rankfold):
    body = "anna,tee\nanna,kaffee\nbernd,tee\nclara,kaffee\n"

    def notices(text, *flags):
        return rankfold.run("ingest", "events", "e", "-", "--dry-run", *flags, stdin=text).stderr

    assert "'kunde' and 'artikel'" in notices("kunde,artikel\n" + body)
    assert notices(body) == notices("kunde,artikel\n" + body, "--no-header") == ""
    flags = ["--header", "--user-column", "kunde", "--item-column", "artikel"]
    assert len(read(rankfold, "kunde,artikel\n" + body, *flags, kind="events")) == 4


@pytest.mark.parametrize(
    ("text", "title", "doubted"),
    [
        ("1,1984,Drama|War\n2,2012,Action\n", "1984", False),
        ("".join(f"{i},{1900 + i},War\n{i + 50},Up,War\n" for i in range(1, 30)), "1901", False),
        ("1,2003,Planet, The\n2,NULL,Review\n", "Planet, The", True),
        ("".join(f"{i},2003,Part {i}, The\n" for i in range(1, 200)), "Part 1, The", False),
    ],
    ids=["tags", "other titles", "short netflix", "netflix"],
)
def test_titles_that_are_numbers_are_told_from_years(rankfold, text, title, doubted):
    by_title = sorted(text.splitlines(keepends=True), key=lambda line: line.split(",")[1])
    done = rankfold.run("ingest", "items", "index", "-", stdin="".join(by_title))
    assert records(rankfold, "index")[0]["title"] == title
    assert ("--title-column" in done.stderr) == doubted


def test_only_a_fault_of_one_row_suggests_skipping(rankfold):
    for content in (CLEAN + ",x,1\n", '{"user":"a","item":"x","rating":1}\n{"user"\n'):
        assert refusal(rankfold, content).count("--skip-bad-rows") == 1
    assert "--skip-bad-rows" not in refusal(rankfold, CLEAN.encode("utf-16"))


def test_decimals_of_every_length_are_read_exactly(rankfold):
    digits = "90817263544536271"
    cells = [
        f"{sign}{digits[:whole]}.{digits[17 - decimals :]}{exponent}"
        for sign in ("", "-")
        for whole in range(1, 9)
        for decimals in range(1, 11)
        for exponent in ("", "e2")
    ]
    rows = "".join(f"u,{place:03},{cell}\n" for place, cell in enumerate(cells))
    rankfold.run("ingest", "ratings", "i", "-", stdin="user,item,rating\n" + rows)
    exported = rankfold.run("export", "i", "data", "--output", "-").stdout.splitlines()
    assert [json.loads(line)["value"] for line in exported] == list(map(float, cells))


# Rows are split many at a time, in stretches of 32 KiB within chunks of 256 KiB. Each form is
# a row, what it holds, and its lines.
ODD_ROWS = [
    ("u{},plain,1\n", "plain", 1),
    ("u{},crlf,1\r\n", "crlf", 1),
    ("u{},cr,1\r", "cr", 1),
    ('u{},"two\nlines, quoted",1\n', "two\nlines, quoted", 2),
    ("u{},in a  cell,1\n", "in a  cell", 1),
    (" u{} , edges ,1 \n", "edges", 1),
    ('u{},5" é漢!,1,\n', '5" é漢!', 1),
    (",,\nuser,item,rating\n\ufeffu{},joined,1\n", "joined", 3),
]


@pytest.mark.parametrize("threads", [1, 2])
def test_rows_of_every_form_meet_the_edges_of_blocks(rankfold, threads):
    forms = random.Random(threads).choices(ODD_ROWS, [20] + [1] * 7, k=250_000)
    text = "user,item,rating\n" + "".join(row.format(i) for i, (row, _, _) in enumerate(forms))
    flags = ["--threads", threads]
    last = 2 + sum(lines for _, _, lines in forms)
    for bad, cause in [
        (b"u,x\n", "2 cells"),
        (b"u,x,y\n", "not a number"),
        (b"u,\xc3,1\n", "byte"),
    ]:
        message = refusal(rankfold, text.encode() + bad + b"u,x,1\n" * 200_000, *flags)
        assert f"in:{last}:" in message and cause in message
    expected = sorted((f"u{i}", item, 1) for i, (_, item, _) in enumerate(forms))
    assert read(rankfold, text, *flags) == expected


def test_unix_times_of_every_length(rankfold):
    numbers = [int("98765432109876"[:size]) for size in range(7, 15)] + [10**11 - 1, 10**11]
    rows = "".join(f"u,{place},1,{number}\n" for place, number in enumerate(numbers))
    start = datetime(1970, 1, 1, tzinfo=UTC)
    times = [datetime.fromisoformat(row[3]) for row in read(rankfold, rows)]
    assert times == [
        start + timedelta(milliseconds=n * (1000 if n < 10**11 else 1)) for n in numbers
    ]
