import json
from pathlib import Path
from typing import get_args

from tests.release_1 import reply_models, seeded_requests
from tests.support.stage import run_command

RECORDED = Path(__file__).with_name("replies.jsonl").read_bytes().splitlines()


def as_release_1_reads(line):
    reply = reply_models.REPLY.validate_json(line).model_dump()
    if error := reply.get("error"):  # its wording may improve
        reply["error"] = error["code"], [detail["path"] for detail in error["details"]]
    return reply, {(warning["code"], warning["path"]) for warning in reply.pop("warnings", ())}


def test_requests_get_the_recorded_replies_and_lose_no_warning():
    done = run_command("format", "--json", "-", stdin=seeded_requests.json_lines().encode())
    for line, recorded in zip(done.stdout.splitlines(), RECORDED, strict=True):
        reply, warnings = as_release_1_reads(line)
        expected, expected_warnings = as_release_1_reads(recorded)
        assert reply == expected
        assert warnings >= expected_warnings


def test_codes_and_section_names_are_closed_sets():
    models = json.loads(run_command("schema", "reply").stdout)["$defs"]
    for model, field, released in [
        ("FormatWarning", "code", reply_models.WarningCode),
        ("Error", "code", reply_models.ErrorCode),
        ("SectionSpan", "name", reply_models.SectionName),
    ]:
        assert set(models[model]["properties"][field]["enum"]) == set(get_args(released))
