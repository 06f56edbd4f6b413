"""Run on the model that PHASEGATE_MODEL and OPENAI_BASE_URL name. Prints a JSON line a case, then the totals."""

import argparse
import asyncio
import json
import sys
from collections.abc import AsyncIterator
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel

from benchmarks.live import cases, gated, intent, record
from phasegate.errors import InvalidInput
from phasegate.hosts.evaluation.case_file import select
from phasegate.hosts.model import chat_model
from phasegate.hosts.settings import Settings, variable

OUTPUT_TOKENS = 300
MODES = ("tools", "schema", "guided")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.live", description=__doc__)
    parser.add_argument("what", choices=["gifts", "refunds", "intent", "tokens"])
    parser.add_argument("--data", type=Path, help="a file of cases, or for `intent` JSON Lines of messages")
    parser.add_argument("--agent", choices=[*MODES, "plain"], default="tools", help="a mode, or the peer")
    parser.add_argument("--no-fallbacks", action="store_true")
    parser.add_argument("--case", action="append", default=[], help="play only this case; may be repeated")
    parser.add_argument("--records", type=Path, help="for `tokens`: what `gifts` printed in tools mode")
    parser.add_argument("--rows", type=int, default=40, help="the size of the judge's sample")
    options = parser.parse_args()
    if (options.data or options.what == "intent") and not (options.data and options.data.is_file()):
        parser.error(f"{options.what} needs --data, with the path of a file.")
    if options.what == "tokens" and not (options.records and options.records.is_file()):
        parser.error("tokens needs --records, with the path of a file.")
    if (options.agent == "plain" or options.what == "tokens") and find_spec("langchain") is None:
        parser.error("The plain agent needs langchain. Install benchmarks/requirements.txt.")
    try:
        print(json.dumps(asyncio.run(measure(options))))
    except InvalidInput as error:
        sys.exit(str(error))


async def measure(options: argparse.Namespace) -> object:
    settings, model = configure(variable("PHASEGATE_MODEL"), options.agent if options.agent in MODES else "tools")
    if options.what == "intent":
        return intent.totals(await _printed(intent.play(intent.sample(options.data, options.rows), model)))
    is_refunds = options.what == "refunds"
    suite = cases.refund_suite(options.data) if is_refunds else cases.gift_suite(options.data)
    suite = select(suite, options.case)
    if options.what == "tokens":
        from benchmarks.live import tokens

        return tokens.totals(await _printed(tokens.compare(suite, settings, cases.read_lines(options.records))))
    if options.agent == "plain":
        from benchmarks.live import plain

        records = await _printed(plain.play(suite, settings, model))
    else:
        records = await _printed(gated.play(suite, settings, model, fallbacks=not options.no_fallbacks))
    return record.totals(records) | (record.write_totals(records, suite) if is_refunds else {})


def configure(name: str | None, mode: str) -> tuple[Settings, BaseChatModel]:
    sections = {"model": {"name": name, "mode": mode, "temperature": 0}}
    settings = Settings.model_validate(sections)
    if (model := chat_model(settings.model)) is None:
        raise InvalidInput("Set PHASEGATE_MODEL, and OPENAI_BASE_URL for a server other than OpenAI's.")
    return settings, model.model_copy(update={"max_tokens": OUTPUT_TOKENS})


async def _printed(results: AsyncIterator[Any]) -> list[Any]:
    """Each as it comes, since a slow model's run may well be stopped early."""
    kept = []
    async for result in results:
        print(json.dumps(asdict(result)), flush=True)
        kept.append(result)
    return kept


if __name__ == "__main__":
    main()
