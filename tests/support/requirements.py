"""What tests need from the machine. A gap skips the test, or fails it in CI."""

import importlib
import os
import shutil

import pytest


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"CI needs {what}", pytrace=False)
    pytest.skip(f"needs {what}", allow_module_level=True)


def program(name):
    return shutil.which(name) or missing(f"{name} on PATH")


def module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        missing(f"the Python module {name}")
