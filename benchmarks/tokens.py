"""What the notice and a memory's wrapper cost in tokens, and what prefix two turns share."""

import argparse
import base64
import itertools
import json
import operator
import random
import statistics
import uuid
from pathlib import Path

from tokenizers import CompiledTokenizer, Tokenizer

from benchmarks.tables import header, row
from benchmarks.workloads import generate
from worker import CATEGORY_ORDER, ContextFormatter, FormatRequest, PackedMemories, ScoredMemory
from worker.formatting.assembly import Rules
from worker.wire.handler import Handler

_TOKENIZERS = ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"]
_SAMPLES = 500
_BODY = "Prefers a window seat."
_rng = random.Random(1)


def seeded_nonce() -> str:
    return base64.urlsafe_b64encode(_rng.randbytes(16)).decode().rstrip("=")


def tokens(tokenizer: CompiledTokenizer, text: str) -> list[int]:
    return tokenizer.encode(text, add_special_tokens=False).ids


def overheads(tokenizer: CompiledTokenizer) -> list[str]:
    """Each figure is what the context grows by, beyond the caller's own text."""
    notice, short_id, uuid_id = [], [], []
    for _ in range(_SAMPLES):
        nonce, category = seeded_nonce(), _rng.choice(CATEGORY_ORDER)

        def size(*ids: str, nonce: str = nonce, category: str = category) -> int:
            packed = PackedMemories([ScoredMemory(name, category, _BODY) for name in ids])
            context = ContextFormatter().format(FormatRequest(_BODY, packed=packed, nonce=nonce))
            return len(tokens(tokenizer, context.assembled_context))

        body = len(tokens(tokenizer, _BODY))
        notice.append(size() - body)
        short_id.append(size("m-1", "m-2") - size("m-1") - body)
        uuid_id.append(size("m-1", str(uuid.UUID(int=_rng.getrandbits(128)))) - size("m-1") - body)
    return [f"{statistics.mean(s):.0f} ({max(s)})" for s in (notice, short_id, uuid_id)]


def shared_prefix(tokenizer: CompiledTokenizer, requests: list[dict], reuse_nonce: bool) -> str:
    """Each request against itself two turns earlier, with the same memories and tools."""
    shared, totals = [], []
    for request in requests:
        key = next(k for k in ("recent_messages", "messages", "recentMessages") if k in request)
        nonces = itertools.repeat(seeded_nonce()) if reuse_nonce else iter(seeded_nonce, None)
        contexts = []
        for turns in (request[key][:-2], request[key]):
            body = json.dumps(request | {key: turns, "nonce": next(nonces)}).encode()
            reply = json.loads(Handler(Rules()).handle(body).body)
            contexts.append(tokens(tokenizer, reply["assembled_context"]))
        same = itertools.takewhile(bool, map(operator.eq, *contexts))
        shared.append(sum(same))
        totals.append(len(contexts[1]))
    prefix, total = statistics.mean(shared), statistics.mean(totals)
    return f"{prefix:,.0f} of {total:,.0f} ({prefix / total:.0%})"


def main() -> None:
    parser = argparse.ArgumentParser("scripts/benchmark tokens", description=__doc__)
    parser.add_argument("--tokenizers", nargs="+", default=_TOKENIZERS, help="on Hugging Face")
    parser.add_argument("--requests", type=Path, metavar="FILE", help="JSON Lines, with histories")
    options = parser.parse_args()
    lines = options.requests.read_bytes().splitlines() if options.requests else None
    requests = [json.loads(line) for line in lines or generate("typical/ascii") if line.strip()]
    loaded = {name: Tokenizer.from_pretrained(name).compile() for name in options.tokenizers}

    header("Mean tokens (most)", "Notice", "Wrapper, id `m-2`", "Wrapper, UUID id")
    for name, tokenizer in loaded.items():
        row(name, *overheads(tokenizer))
    header("Mean tokens shared with two turns earlier", "Fresh nonce", "Injected nonce")
    for name, tokenizer in loaded.items():
        row(name, *(shared_prefix(tokenizer, requests, reuse) for reuse in (False, True)))
