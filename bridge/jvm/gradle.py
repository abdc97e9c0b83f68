"""`python -m bridge.jvm.gradle` tells java/build.gradle, as a line of JSON, where Py4J and iFogSim are."""

import json
from typing import Any

from bridge.jvm.ifogsim import find_ifogsim
from bridge.jvm.jdk import py4j_jar
from scenarios.errors import InputError, RunError


def setup() -> dict[str, Any]:
    try:
        ifogsim = find_ifogsim()
        libraries = [py4j_jar(), *(ifogsim.class_path if ifogsim else ())]
    except (InputError, RunError) as error:
        return {"error": str(error)}
    return {"libraries": list(map(str, libraries)), "ifogsim": ifogsim.version if ifogsim else ""}


if __name__ == "__main__":
    print(json.dumps(setup()))
