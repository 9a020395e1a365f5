import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

# Every Python process of these tests loads this. It records, and stops, any use of the network.
OFFLINE = """
import os, sys

def refuse(event, arguments):
    sends = event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple)
    if sends or event == "socket.getaddrinfo":
        with open(os.path.join(os.path.dirname(__file__), "attempts"), "a") as file:
            print(event, arguments, file=file)
        raise OSError("the tests are offline")

sys.addaudithook(refuse)
"""


@dataclass
class Project:
    """A user's working folder."""

    folder: Path
    environment: dict

    def start(self, *arguments):
        return subprocess.Popen(
            [Path(sys.executable).with_name("drumhead"), *arguments],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, status=0):
        process = self.start(*arguments)
        output = process.communicate()[0]
        assert process.returncode == status, output
        return output

    def query(self, statement):
        with closing(sqlite3.connect(self.folder / "mlflow.db")) as database:
            return database.execute(statement).fetchall()


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    hook = tmp_path_factory.mktemp("offline")
    (hook / "sitecustomize.py").write_text(OFFLINE)
    # MLflow turns its telemetry off by itself where it sees a test or CI.
    hidden = ("PYTEST", "MLFLOW", "CI", "GITHUB", "GITLAB", "DO_NOT_TRACK")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    environment |= {"PYTHONPATH": str(hook), "OMP_NUM_THREADS": "1"}
    yield lambda: Project(tmp_path_factory.mktemp("my study"), environment)
    assert not (hook / "attempts").exists(), (hook / "attempts").read_text()


@pytest.fixture(scope="session")
def smoke(new_project):
    """A folder where the whole smoke study has run. Tests must not change it."""
    project = new_project()
    project.run("workflow", "--cores", "2", "--config", "scale=smoke")
    return project
