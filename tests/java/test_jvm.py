"""Compile and run both versions of each program, on the release that its pom.xml pins."""

import os
import platform
import re
import shutil
import subprocess
from functools import cache

import pytest
from support.java import PROGRAMS, fixed_bytes

pytestmark = [
    pytest.mark.skipif(
        not all(map(shutil.which, ("java", "javac", "mvn"))), reason="needs a JDK and Maven"
    ),
    pytest.mark.skipif(
        (platform.system(), platform.machine()) != ("Linux", "x86_64"),
        reason="the pinned native libraries are for Linux on x86-64",
    ),
    pytest.mark.skipif(
        not os.environ.get("TFHOIST_TEST_JVM"),
        reason="downloads TensorFlow's jars: run .ci/java, or set TFHOIST_TEST_JVM=1",
    ),
]

# A heap of fixed size, all resident from the start, leaves only native memory to grow.
JAVA = ("java", "-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch", "-XX:TieredStopAtLevel=1")
# By default glibc keeps tens of MiB of freed tensors, which a short run would count as growth.
RETURN_FREED_MEMORY = ("env", "MALLOC_MMAP_THRESHOLD_=131072")


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    @cache
    def jars(release):
        listing = tmp_path_factory.mktemp("jars") / "classpath"
        goal = ("dependency:build-classpath", f"-Dmdep.outputFile={listing}")
        run("mvn", "--batch-mode", "--quiet", "--file", PROGRAMS / release / "pom.xml", *goal)
        return listing.read_text()

    @cache
    def launched(release, name, code):
        folder = tmp_path_factory.mktemp(name)
        source = folder / f"{name}.java"
        source.write_bytes(code)
        classes = ("-cp", f"{folder}{os.pathsep}{jars(release)}")
        helper = PROGRAMS / "Resident.java"
        run("javac", "-encoding", "UTF-8", "-proc:none", *classes, "-d", folder, source, helper)
        return run(*RETURN_FREED_MEMORY, *JAVA, f"-Djava.io.tmpdir={folder}", *classes, name)

    return launched


def both_versions(launch, program):
    versions = (program.read_bytes(), fixed_bytes(program))
    assert versions[0] != versions[1]
    return [launch(program.parent.name, program.stem, code) for code in versions]


def kib_per_record(done):
    resident = [int(kib) for kib in re.findall(r"VmRSS:\s*(\d+)", done.stderr)]
    warm = resident[len(resident) // 4 :]
    return (warm[-1] - warm[0]) / (len(warm) - 1)


@pytest.mark.parametrize(
    "program", sorted(PROGRAMS.glob("*/*.java")), ids=lambda p: f"{p.parent.name}/{p.stem}"
)
def test_the_fixed_program_prints_the_same(launch, program):
    before, after = both_versions(launch, program)
    assert before.stdout.strip()
    assert after.stdout == before.stdout


@pytest.mark.parametrize("release", ["legacy", "current"])
def test_resident_memory_stops_growing(launch, release):
    before, after = map(kib_per_record, both_versions(launch, PROGRAMS / release / "Serving.java"))
    print(f"{release}: {before:.0f} KiB a step before, {after:.0f} after")
    # Each step makes two tensors of 1,024 KiB.
    assert before > 1024
    assert after < 100
