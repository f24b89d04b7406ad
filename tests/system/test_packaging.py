import subprocess

from tests.conftest import ROOT


def test_the_wheel_holds_every_file_and_does_the_main_job():
    done = subprocess.run([ROOT / "tests/system/check-wheel"], capture_output=True, text=True)
    assert done.stdout.endswith("The wheel works.\n"), done.stdout + done.stderr
