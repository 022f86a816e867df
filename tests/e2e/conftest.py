"""Fixtures: `pods` and `loopback` make clusters that end with the test; `line` runs a test on several etcd lines."""

import contextlib

import pytest
from harness import LINES, LoopbackCluster, PodCluster, etcd_tool, why_no_pods, why_no_strace

DEFAULT_LINE = "3.5"
CLUSTERS = pytest.StashKey()


def pytest_addoption(parser):
    parser.addoption("--all-versions", action="store_true", help=f"run the main behaviours on etcd {', '.join(LINES)}")


def pytest_generate_tests(metafunc):
    if "line" not in metafunc.fixturenames:
        return
    marker = metafunc.definition.get_closest_marker("lines") or pytest.mark.lines.mark
    lines = marker.args or [DEFAULT_LINE]
    if metafunc.config.getoption("--all-versions"):
        lines = LINES[LINES.index(marker.kwargs.get("since", LINES[0])) :]
    metafunc.parametrize("line", lines)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    # The harness's waits put the logs in their message; a plain assert gets them here.
    if report.failed and call.when == "call" and ", start " not in str(call.excinfo.value):
        report.sections += [("members' logs", cluster.logs()) for cluster in item.stash.get(CLUSTERS, [])]


@pytest.fixture
def make_cluster(request):
    """make_cluster(kind, size, **options); the line defaults to the test's `line`."""
    with contextlib.ExitStack() as stack:

        def make(kind, *arguments, **options):
            line = request.getfixturevalue("line") if "line" in request.fixturenames else DEFAULT_LINE
            line = options.setdefault("line", line)
            if not etcd_tool(line).exists():
                pytest.skip(f"etcd {line} is not at {etcd_tool(line)}")
            cluster = stack.enter_context(kind(*arguments, **options))
            request.node.stash.setdefault(CLUSTERS, []).append(cluster)
            return cluster

        yield make


@pytest.fixture
def loopback(make_cluster):
    return lambda *arguments, **options: make_cluster(LoopbackCluster, *arguments, **options)


@pytest.fixture
def pods(make_cluster):
    if reason := why_no_pods():
        pytest.skip(reason)
    return lambda *arguments, **options: make_cluster(PodCluster, *arguments, **options)


@pytest.fixture
def strace():
    if reason := why_no_strace():
        pytest.skip(reason)
