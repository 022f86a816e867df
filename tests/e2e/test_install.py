"""`install DIR` brings the binary to an image that has no shell."""

import os
import subprocess

from harness import entrypoint


def install(*arguments):
    return subprocess.run(
        [entrypoint(), "install", *arguments], capture_output=True, text=True, umask=0o077, check=False
    )


def test_the_copy_is_the_same_and_anyone_may_run_it(tmp_path):
    assert install(tmp_path).returncode == 0
    assert os.listdir(tmp_path) == ["etcd-entrypoint"]
    assert (tmp_path / "etcd-entrypoint").read_bytes() == entrypoint().read_bytes()
    assert (tmp_path / "etcd-entrypoint").stat().st_mode & 0o777 == 0o755


def test_a_copy_that_is_running_is_replaced(loopback):
    member = loopback(2)[0]
    assert install(member.dir).returncode == 0
    member.start(command=[member.dir / "etcd-entrypoint", *member.options])
    member.wait_beacon()
    assert install(member.dir).returncode == 0
    assert member.running


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    result = install(tmp_path / "file")
    assert result.returncode in (1, 2)
    assert str(tmp_path / "file") in result.stderr


def test_the_directory_is_required():
    assert install().returncode == 2
