import re
import subprocess
import sys

from ml.affect.methods import METHODS
from tests.installation import ROOT


def loaded_by(code):
    """The top-level packages in a fresh interpreter that has run `code`."""
    code += "\nimport sys; print(*{name.partition('.')[0] for name in sys.modules})"
    return set(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split())


def test_ml_imports_no_django():
    absent = [method.path.partition(":")[0] for method in METHODS.values() if not method.is_installed]
    loaded = loaded_by(
        "import ml, pkgutil\nfor module in pkgutil.walk_packages(ml.__path__, 'ml.'):\n"
        f"    module.name in {absent} or __import__(module.name)"
    )
    assert "modAL" in loaded
    assert not loaded & {"django", "annotation", "conversations", "webapp"}


def test_the_labelling_loop_imports_no_conversations():
    files = [file for package in ("annotation", "ml") for file in (ROOT / package).rglob("*.py")]
    importing = re.compile(r"^\s*(from|import) conversations\b", re.MULTILINE)
    assert len(files) > 100
    assert [file for file in files if importing.search(file.read_text())] == []


def test_the_arrays_of_conversations_need_no_django():
    loaded = loaded_by(
        "import conversations.ml as arrays, pkgutil\n"
        "for module in pkgutil.walk_packages(arrays.__path__, 'conversations.ml.'): __import__(module.name)"
    )
    assert "numpy" in loaded
    assert not loaded & {"django", "annotation", "webapp"}


def test_no_part_of_scipy_delays_the_first_page():
    code = (
        "import os, sys, django; os.environ['DJANGO_SETTINGS_MODULE'] = 'tests.settings'; django.setup()\n"
        "import webapp.urls, webapp.management.commands.serve, scipy\n"
        "print(*(name for name in scipy.submodules if f'scipy.{name}' in sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split() == []


def test_threads_can_load_parts_of_scipy_at_once():
    """With SciPy's own lazy loading, this ends in a deadlock."""
    code = (
        "import operator, sys, time, concurrent.futures as futures\n"
        "from ml import scipy; sys.setswitchinterval(1e-4)\n"
        "parts = ['sparse.csgraph', 'linalg', 'special', 'fft', 'ndimage', 'optimize', 'signal']\n"
        "load = lambda n: time.sleep(0.005 * n) or operator.attrgetter(parts[n])(scipy).__name__\n"
        "print(*futures.ThreadPoolExecutor(7).map(load, range(7)))"
    )
    for _ in range(3):
        assert "scipy.signal" in subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)


def test_the_web_server_does_not_load_the_training_libraries():
    loaded = loaded_by(
        "import os, django; os.environ['DJANGO_SETTINGS_MODULE'] = 'tests.settings'; django.setup(); import webapp.urls"
    )
    assert "rest_framework" in loaded
    assert not loaded & {"sklearn", "modAL", "pandas"}
