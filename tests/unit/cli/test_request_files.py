import io
import json

import pytest

from ibex_formatter.cli.request_files import read_requests

REQUESTS = [{"tools": ['é "}], \\', "\u2028"]}, {}, {"messages": [{"role": "a"}, {"role": "b"}]}]
LINES = [json.dumps(request, ensure_ascii=False) for request in REQUESTS]


def read(data):
    return [
        (source.line, source.body) for source in read_requests(io.BufferedReader(io.BytesIO(data)))
    ]


@pytest.mark.parametrize("charset", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "text",
    [
        "\n".join(LINES),
        "\n" + "\n \n".join(LINES) + "\n\n",
        json.dumps(REQUESTS),
        json.dumps(REQUESTS, indent=2),
        json.dumps(REQUESTS, indent=0),
        "[\n" + ",\n".join(LINES) + "\n]\n",
        "\n".join(json.dumps(request, indent="\t") for request in REQUESTS),
        "\n".join(json.dumps(request, indent=0) for request in REQUESTS),
    ],
    ids=range(8),
)
def test_files_as_people_save_them(text, newline, charset):
    sources = read(text.replace("\n", newline).encode(charset))
    assert [json.loads(body) for _, body in sources] == REQUESTS


def test_each_request_knows_its_line():
    assert [line for line, _ in read(b'\n[\n  {"a":\n 1},\n\n  {}, {}\n]')] == [3, 6, 6]


@pytest.mark.parametrize(
    "broken", [b'{"a": "cu', b'{"a": [', b'{"a": 1,', b"{}}", b"oops", b"\xff"]
)
def test_a_broken_line_does_not_take_its_neighbours_with_it(broken):
    assert read(broken + b"\n{}\n" + broken + b"\n\n{}") == [
        *[(1, broken), (2, b"{}")],
        *[(3, broken), (5, b"{}")],
    ]


@pytest.mark.parametrize(
    "broken",
    [
        b"[{}, {}",
        b"[{}] x",
        b'{\n  "a": [',
        b"[{},,{}]",
        b"[{},]",
        b"[,{}]",
        b"[,]",
        b"[{}}",
        b"[}",
    ],
)
def test_a_broken_document_is_passed_on_whole(broken):
    assert read(broken) == [(1, broken)]
