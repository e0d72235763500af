import os
import shutil

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def write(tmp_path):
    def written(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return written


@pytest.fixture(scope="module")
def browser():
    """Chromium, unless SLOPEWISE_FIREFOX is the path of a Firefox."""
    with sync_playwright() as driver:
        if program := os.environ.get("SLOPEWISE_FIREFOX"):
            yield driver.firefox.launch(executable_path=program, channel="moz-firefox")
        elif program := shutil.which("chromium") or shutil.which("chromium-browser"):
            yield driver.chromium.launch(executable_path=program, args=QUIET)
        else:
            pytest.skip("Chromium is not on PATH")
