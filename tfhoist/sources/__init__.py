"""Find the user's files, read them as Python 3, and write them back without losing a byte."""

from tfhoist.sources.atomic_writes import write_changes
from tfhoist.sources.discovery import FoundFiles, find_files, project_files, project_root
from tfhoist.sources.edits import Edit, Location
from tfhoist.sources.interpreters import InstalledRelease
from tfhoist.sources.patches import unified_diff
from tfhoist.sources.settings import Settings, load_settings
from tfhoist.sources.source import Change, Source, notebook_script, read_source

__all__ = [
    "Change",
    "Edit",
    "FoundFiles",
    "InstalledRelease",
    "Location",
    "Settings",
    "Source",
    "find_files",
    "load_settings",
    "notebook_script",
    "project_files",
    "project_root",
    "read_source",
    "unified_diff",
    "write_changes",
]
