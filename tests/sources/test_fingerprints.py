"""Users have stored these fingerprints, so they are the ones that release 0.1.0 gave."""

from support.checkout import LEAK
from support.files import write_tree

import tfhoist

JAVA = """\
import org.tensorflow.Tensor;
class A { void f() { Tensor.create(1); Tensor.create(1); } }
"""


def test_fingerprints_never_change(tmp_path):
    files = {
        ".git/HEAD": "",
        "build.gradle": "compile 'org.tensorflow:tensorflow:1.1.0'\n",
        "caf\xe9/A.java": JAVA,
        "caf\xe9/train.py": LEAK + LEAK.splitlines(keepends=True)[-1],
    }

    findings = tfhoist.check(write_tree(tmp_path, files)).findings

    assert [finding.fingerprint for finding in findings] == [
        "2a2d9c90393406e1",
        "9d8775cf136f640c",
        "24af39314621de32",
        "808acca6254fcc42-1",
        "808acca6254fcc42-2",
    ]
