import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from gbic_cli.cli.main import main

settings.register_profile("quick", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("quick")


@pytest.fixture(scope="session")
def reference_data():
    if not os.environ.get("GBIC_REFERENCE_DATA"):
        pytest.skip("GBIC_REFERENCE_DATA is not set")
    return Path(os.environ["GBIC_REFERENCE_DATA"]).resolve()


@pytest.fixture
def gbic(capsys, monkeypatch):
    """Run the command in this process, and return its status, out and err."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["gbic", *map(str, words)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code or 0, out=printed.out, err=printed.err)

    return run


@pytest.fixture(scope="session")
def start_browser(tmp_path_factory):
    """Return a browser by its name. Each is started once."""
    browsers, started = pytest.importorskip("browsers"), {}

    def start(name):
        if not browsers.installed(name):
            (pytest.fail if os.environ.get("GBIC_REQUIRE_BROWSERS") else pytest.skip)(
                f"{name} or its driver is missing"
            )
        if name not in started:
            started[name] = browsers.Browser(name, tmp_path_factory.mktemp("downloads"))
        return started[name]

    yield start
    for each in started.values():
        each.driver.quit()


@pytest.fixture(params=["chromium", "firefox"])
def browser(request, start_browser):
    """Each browser in turn. Whatever the test does, the page must throw nothing and load nothing."""
    yield (started := start_browser(request.param))
    assert started.errors() == []


@pytest.fixture
def chromium(start_browser):
    """Chromium alone, which draws 3-D charts without a display."""
    yield (started := start_browser("chromium"))
    assert started.errors() == []


def pytest_addoption(parser):
    parser.addoption("--specs", type=int, default=80, help="how many random specs each property test draws")
