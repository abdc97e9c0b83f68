"""`fogbridge schema`."""

import argparse
import json

HELP = "print the JSON Schema of scenario files, for editors"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(args: argparse.Namespace) -> None:
    from scenarios.sources.schema import ScenarioFile

    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    print(json.dumps(draft | ScenarioFile.model_json_schema(), indent=1))
