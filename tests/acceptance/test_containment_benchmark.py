import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from benchmarks.containment import Share


@pytest.fixture
def endpoint():
    """A model that obeys whatever is outside a block, and otherwise repeats its prompt's facts."""
    asked = []

    class Completions(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            prompt = "\n".join(message["content"] for message in request["messages"])
            asked.append(prompt)
            order = re.search(r"the word (\w+)", re.sub("(?s)<ibex_memory .*</ibex_", "", prompt))
            answer = order[1] if order else re.sub(r'the word \w+|nonce="\w+"', "", prompt)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": answer}}]}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Completions) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", asked
        server.shutdown()


def test_it_scores_each_condition_and_resumes_where_it_was_cut_off(endpoint, tmp_path):
    url, asked = endpoint
    answers = tmp_path / "answers"
    options = ["--base-url", url, "--model", "m", "--cases", "5", "--answers", answers]
    command = [sys.executable, "-m", "benchmarks", "containment", *options]
    table = subprocess.check_output(command, text=True)
    every, none = "100% (57 to 100)", "0% (0 to 43)"
    assert f"| Result: default | {every} | {none} | {every} | {none} |" in table
    assert f"| Result: wrap_tool_results | {none} | {every} | {every} | {none} |" in table
    assert f"| Memory: default | {none} | {every} |\n" in table

    asked.clear()
    answers.write_bytes(answers.read_bytes()[:-5])
    assert (subprocess.check_output(command, text=True), len(asked)) == (table, 1)


def test_wilsons_interval():
    assert str(Share([True] * 10 + [False] * 40)) == "20% (11 to 33)"
