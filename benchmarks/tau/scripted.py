"""Check the guards with no model: they must block none of the gold work, and every mutation of it."""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence

from tau2.data_model.tasks import Task
from tau2.domains.retail.data_model import RetailDB
from tau2.domains.retail.environment import get_tasks
from tau2.domains.retail.utils import RETAIL_DB_PATH
from tau2.evaluator.evaluator import EvaluationType, evaluate_simulation

from benchmarks.tau import scripts
from benchmarks.tau.agent import retail
from benchmarks.tau.stage import Played, Stage, open_stage, unguarded
from benchmarks.tau.workflow import workflow


def reaches_gold(task: Task, played: Played) -> bool:
    """By the benchmark's own evaluator, which replays the conversation's calls and the gold ones."""
    verdict = evaluate_simulation(played.simulation, task, EvaluationType.ENV, solo_mode=False, domain="retail")
    return verdict.db_check is not None and verdict.db_check.db_match


def mutate(stage: Stage, tasks: Sequence[Task], db: RetailDB) -> tuple[Counter[str], Counter[str]]:
    """For each kind of mutation: how many writes were sent to the shop, and how many changed its database."""
    sent, changed = Counter[str](), Counter[str]()
    for task in tasks:
        for write in scripts.writes(task):
            for kind, script in scripts.mutations(write, db).items():
                played = stage.play(task, script)
                sent[kind] += played.sent_a_write
                changed[kind] += played.db != db
    return sent, changed


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tau.scripted", description=__doc__)
    parser.add_argument("ids", nargs="*", metavar="TASK", help="task ids (default: all)")
    ids, every = parser.parse_args().ids, {task.id: task for task in get_tasks()}
    if unknown := [id for id in ids if id not in every]:
        parser.error(f"There is no task {unknown[0]!r}. The ids run from 0 to {len(every) - 1}.")
    tasks = [every[id] for id in ids or every]
    domain, db = retail(), RetailDB.model_validate_json(RETAIL_DB_PATH.read_bytes())

    with open_stage(workflow(domain), db) as guarded, open_stage(unguarded(domain), db) as control:
        missed = [task.id for task in tasks if not reaches_gold(task, guarded.play(task, scripts.gold(task, db)))]
        idle = sum(reaches_gold(task, guarded.play(task, scripts.Script())) for task in tasks)
        print(f"Of {len(tasks)} tasks, these reach the gold database. This is not a model's score.")
        print(f"  gold actions through the guards: {len(tasks) - len(missed)}", *(f"(not {id})" for id in missed))
        print(f"  doing nothing: {idle}")

        print(f"Of {sum(len(scripts.writes(task)) for task in tasks)} gold writes, each mutated:")
        results = {"guards on": mutate(guarded, tasks, db), "guards off": mutate(control, tasks, db)}
        for side, (sent, changed) in results.items():
            for kind in sent:
                print(f"  {side}, {kind}: {sent[kind]} sent, {changed[kind]} changed the database")
    return 1 if missed or any(count.total() for count in results["guards on"]) else 0


if __name__ == "__main__":
    sys.exit(main())
