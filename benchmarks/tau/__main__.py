"""Run τ-bench retail with a real model behind the phasegate agent. Other options go to `tau2 run`."""

import argparse
import json
import os
import sys
from importlib.util import find_spec


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tau", description=__doc__, allow_abbrev=False)
    parser.add_argument("--agent-llm", required=True, help="the agent's model, at OpenAI or at OPENAI_BASE_URL")
    parser.add_argument("--agent-llm-args", type=json.loads, default={}, help="ChatOpenAI's options, as a JSON object")
    parser.add_argument("--user-llm", required=True, help="the customer's model, as LiteLLM names it")
    options, others = parser.parse_known_args()
    if not isinstance(options.agent_llm_args, dict):
        parser.error("""--agent-llm-args takes a JSON object, such as '{"temperature": 0}'.""")
    for fixed in {"--domain", "-d", "--agent", "--workers"} & {other.partition("=")[0] for other in others}:
        parser.error(f"Leave out {fixed}: this runs the phasegate agent on retail, in one process.")
    if not os.environ.get("OPENAI_API_KEY"):
        parser.error("Set OPENAI_API_KEY, and OPENAI_BASE_URL for a server other than OpenAI's.")
    if find_spec("tau2") is None:
        parser.error("The benchmark is not installed here. Install sierra-research/tau2-bench, as its README says.")
    run(options, others)


def run(options: argparse.Namespace, others: list[str]) -> None:
    from langchain_openai import ChatOpenAI
    from tau2 import cli
    from tau2.registry import registry

    from benchmarks.tau.agent import Agent, retail
    from benchmarks.tau.bridge import open_desk
    from benchmarks.tau.workflow import workflow

    try:
        domain = retail()
    except FileNotFoundError as error:
        sys.exit(f"{error.filename} is missing. Set TAU2_DATA_DIR to the benchmark's `data` folder.")
    settings = {"max_retries": 0, "use_responses_api": False} | options.agent_llm_args
    with open_desk(workflow(domain), ChatOpenAI(model=options.agent_llm, **settings)) as desk:
        registry.register_agent_factory(lambda **_: Agent(desk), "phasegate")
        sys.argv = [
            *("tau2", "run", "--domain", "retail", "--agent", "phasegate", "--user-llm", options.user_llm),
            *("--agent-llm", options.agent_llm, "--agent-llm-args", json.dumps(options.agent_llm_args), *others),
        ]
        cli.main()  # type: ignore[no-untyped-call]


if __name__ == "__main__":
    main()
