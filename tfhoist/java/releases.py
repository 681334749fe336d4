"""Which release of TensorFlow for Java a Maven or Gradle file pins."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from tfhoist.errors import FileError
from tfhoist.sources import Source, read_source
from tfhoist.sources.edits import blanked
from tfhoist.sources.suppressions import JAVA_COMMENT

_GROUP = "org.tensorflow"
_LEGACY = re.compile(r"tensorflow(-android)?|libtensorflow(_jni(_gpu)?)?")
# The current API numbers its releases from 0.2.0 again.
_CURRENT = re.compile(r"tensorflow-(core-(api|native|platform[\w-]*)|framework)")
_RELEASE = re.compile(r"\[?(\d+)\.(\d+)(?:\.(?:\d+|\+))?(?:-[\w.-]+)?\]?(?:!!)?")
_GRADLE_COORDINATES = re.compile(r"""["']org\.tensorflow:([\w-]+):([^"':@]+)""")
_GRADLE_NAMED = re.compile(
    r"""(?:\b(?:group|name|version)\s*[:=]\s*(?:"[^"]*"|'[^']*'|[\w.]+)[\s,]*){3}"""
)
_BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts")


@dataclass(frozen=True)
class JavaPin:
    version: str
    release: tuple[int, int]
    is_legacy: bool
    start: int
    end: int
    """Where the version is given."""
    declaration: tuple[int, int]

    @property
    def leaks(self) -> bool:
        before_the_cure = self.release < (1, 2) or self.version.strip("[]!") == "1.2.0-rc0"
        return self.is_legacy and before_the_cure


def pins(source: Source) -> list[JavaPin]:
    if _GROUP not in source.text:
        return []
    found = _maven_pins(source) if source.language == "maven" else _gradle_pins(source.text)
    return [pin for pin in found if pin]


def nearest_pin(folder: Path) -> JavaPin | None:
    """The release that the code in a folder is built with, if its build files agree on one."""
    for candidate in (folder, *folder.parents):
        found = []
        for name in _BUILD_FILES:
            try:
                found += pins(read_source(candidate / name))
            except FileError:
                continue
        if found:
            return found[0] if len({(pin.is_legacy, pin.release) for pin in found}) == 1 else None
        if (candidate / ".git").exists():
            break
    return None


def _pin(
    artifact: str, version: str, at: tuple[int, int], whole: tuple[int, int]
) -> JavaPin | None:
    is_legacy = _LEGACY.fullmatch(artifact) is not None
    release = _RELEASE.fullmatch(version)
    if release is None or not (is_legacy or _CURRENT.fullmatch(artifact)):
        return None
    return JavaPin(version, (int(release[1]), int(release[2])), is_legacy, *at, whole)


@dataclass
class _Element:
    tag: str
    start: int
    end: int = 0
    text: str = ""
    children: dict[str, _Element] = field(default_factory=dict)

    def value(self, tag: str) -> str:
        return self.children[tag].text.strip() if tag in self.children else ""


def _maven_pins(source: Source) -> Iterator[JavaPin | None]:
    elements = _elements(source)
    properties = {
        tag: element.value(tag)
        for element in elements
        if element.tag == "properties"
        for tag in element.children
    }
    for element in elements:
        if element.tag == "dependency" and element.value("groupId") == _GROUP:
            version = re.sub(
                r"\$\{(.*?)\}", lambda name: properties.get(name[1], "?"), element.value("version")
            )
            if given := element.children.get("version"):
                at, whole = (given.start, given.end), (element.start, element.end)
                yield _pin(element.value("artifactId"), version, at, whole)


def _elements(source: Source) -> list[_Element]:
    # Only ASCII matters here, and with it the parser's byte offsets count characters.
    text = re.sub(r"[^\0-\x7f]", "_", source.text)
    # Maven takes HTML's entities, and space before the declaration.
    text = re.sub(r"&\w+;|<\?xml\s[^>]*>", lambda found: blanked(found[0]), text)
    parser = expat.ParserCreate()
    open_elements = [_Element("", 0)]
    elements = []

    def start(tag: str, _: dict[str, str]) -> None:
        element = _Element(tag, parser.CurrentByteIndex)
        open_elements[-1].children[tag] = element
        open_elements.append(element)
        elements.append(element)

    def end(_: str) -> None:
        open_elements.pop().end = text.find(">", parser.CurrentByteIndex) + 1

    def characters(data: str) -> None:
        open_elements[-1].text += data

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = characters
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        cause = f"is not valid XML: {expat.ErrorString(error.code)} (line {error.lineno})"
        raise FileError(source.path, cause) from None
    return elements


def _gradle_pins(text: str) -> Iterator[JavaPin | None]:
    text = re.sub(JAVA_COMMENT, lambda found: blanked(found[0]) if found[1] else found[0], text)
    values = dict(re.findall(r"""(\w+)(?:\s*:\s*String)?\s*=\s*["']([^"'\n]*)["']""", text))

    def resolved(version: str) -> str:
        name = re.fullmatch(r"\$?\{?(?:\w+\.)*([A-Za-z_]\w*)\}?", version)
        return values.get(name[1], version) if name else version

    for found in _GRADLE_COORDINATES.finditer(text):
        at = (found.start() + 1, found.end())
        yield _pin(found[1], resolved(found[2]), at, at)
    for found in _GRADLE_NAMED.finditer(text):
        parts = dict(re.findall(r"""(\w+)\s*[:=]\s*["']?([^"'\s,]*)""", found[0]))
        if parts.get("group") == _GROUP:
            at = (found.start(), found.start() + len(found[0].rstrip(" \t\n,")))
            yield _pin(parts.get("name", ""), resolved(parts.get("version", "")), at, at)
