import json
from pathlib import Path
from typing import get_args

from tests.release_1 import reply_models, seeded_requests
from tests.release_1.surface import comparable, replies_to
from tests.support.stage import run_command

RECORDED = Path(__file__).with_name("replies.jsonl").read_bytes().splitlines()


def test_requests_get_the_recorded_replies_and_lose_no_warning():
    read = reply_models.REPLY.validate_json
    for line, recorded in zip(replies_to(seeded_requests.json_lines()), RECORDED, strict=True):
        reply, expected = comparable(line, recorded)
        assert reply == expected
        # Release 1's client can read it, and finds a manifest only where it asked for one.
        assert ("manifest" in expected) == bool(getattr(read(line), "manifest", None))


def test_codes_and_section_names_are_closed_sets():
    models = json.loads(run_command("schema", "reply").stdout)["$defs"]
    for model, field, released in [
        ("FormatWarning", "code", reply_models.WarningCode),
        ("Error", "code", reply_models.ErrorCode),
        ("SectionSpan", "name", reply_models.SectionName),
    ]:
        # These come only with messages, and release 1 refused a request for those.
        known = set(models[model]["properties"][field]["enum"]) - {
            "not_contained",
            "already_viewed",
        }
        assert known == set(get_args(released))
