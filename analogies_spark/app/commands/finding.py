"""`finding`: the test of the paper's account on a run's questions."""

import argparse
import json

from analogies_spark.app.commands import Commands, add_command, add_location


def register(commands: Commands) -> None:
    parser = add_command(commands, "finding", "test the paper's account against control answers", _finding)
    add_location(parser)
    parser.add_argument("--question-set", metavar="NAME", help="the questions to use, if the run has several")
    parser.add_argument("--json", action="store_true", help="print the whole answer as JSON")


def _finding(arguments: argparse.Namespace) -> None:
    from analogies_spark.app.finding.analysis import find
    from analogies_spark.app.finding.printing import as_text
    from analogies_spark.app.queries.study import Study

    found = find(Study(arguments.location, arguments.run), arguments.question_set)
    print(json.dumps(found, indent=2) if arguments.json else as_text(found))
