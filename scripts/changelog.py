"""Writes CHANGELOG.rst from changelogs/, which is in the format of antsibull-changelog.

That tool lists only releases. This one lists the fragments too, as users also install from git.
"""

from __future__ import annotations

import argparse
import sys
import textwrap
from datetime import date
from pathlib import Path
from typing import Any

import yaml

OUTPUT = Path("CHANGELOG.rst")
CONFIG = Path("changelogs/config.yaml")
RELEASES = Path("changelogs/changelog.yaml")
FRAGMENTS = Path("changelogs/fragments")
COLLECTION = "ferry.kube"
SUMMARY = "release_summary"
TRIVIAL = "trivial"
WIDTH = 120


class ChangelogError(Exception):
    """The message says what is wrong, and what to do."""


class IndentedDumper(yaml.SafeDumper):  # type: ignore[misc]  # PyYAML ships no type information
    """Indents lists, as ansible-lint requires."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def load(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8") as file:
            content = yaml.safe_load(file)
    except yaml.YAMLError as error:
        raise ChangelogError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(content, dict):
        raise ChangelogError(f"{path} is not a YAML mapping. CONTRIBUTING.md shows a fragment.")
    return content


def merge_fragments(paths: list[Path], titles: dict[str, str]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for path in paths:
        for section, entries in load(path).items():
            if section == TRIVIAL:
                continue
            if section == SUMMARY:
                if SUMMARY in changes or not isinstance(entries, str):
                    raise ChangelogError(f"{path}: {SUMMARY} must be a string, and in one fragment only.")
                changes[SUMMARY] = entries
            elif section not in titles:
                raise ChangelogError(f"{path}: {section} is not a section. Use one of {', '.join(titles)}.")
            elif not isinstance(entries, list) or not all(isinstance(entry, str) for entry in entries):
                raise ChangelogError(f"{path}: {section} must be a list of strings. Quote an entry that has ': '.")
            else:
                changes.setdefault(section, []).extend(entries)
    return changes


def heading(title: str, underline: str) -> str:
    return f"{title}\n{underline * len(title)}"


def wrap(text: str, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        text, WIDTH, initial_indent=first, subsequent_indent=rest, break_long_words=False, break_on_hyphens=False
    )


def bullets(entries: list[str]) -> str:
    return "\n".join(wrap(entry, "- ", "  ") for entry in sorted(entries))


def plugin_list(plugins: list[dict[str, str]]) -> str:
    return bullets([f"{COLLECTION}.{plugin['name']} - {plugin['description']}" for plugin in plugins])


def render_release(name: str, release: dict[str, Any], titles: dict[str, str]) -> list[str]:
    """Return the paragraphs of one release."""
    changes = release.get("changes", {})
    paragraphs = [heading(name, "=")]
    if SUMMARY in changes:
        paragraphs += [heading("Release Summary", "-"), *map(wrap, changes[SUMMARY].strip().split("\n\n"))]
    for section, title in titles.items():
        if changes.get(section):
            paragraphs += [heading(title, "-"), bullets(changes[section])]
    if release.get("plugins"):
        paragraphs.append(heading("New Plugins", "-"))
        for kind, plugins in sorted(release["plugins"].items()):
            paragraphs += [heading(kind.title(), "~"), plugin_list(plugins)]
    if release.get("modules"):
        paragraphs += [heading("New Modules", "-"), plugin_list(release["modules"])]
    return paragraphs


def version_order(version: str) -> tuple[list[int], bool, str]:
    """Put 0.10.0 after 0.9.0, and 1.0.0 after 1.0.0-rc1."""
    numbers, _separator, prerelease = version.partition("-")
    return [int(number) for number in numbers.split(".")], not prerelease, prerelease


def render(releases: dict[str, Any], unreleased: dict[str, Any], titles: dict[str, str]) -> str:
    paragraphs = [
        '.. "make changelog" writes this file from changelogs/. Do not edit it.',
        heading(f"{COLLECTION} Release Notes", "#"),
        ".. contents:: Topics",
    ]
    if unreleased:
        paragraphs += render_release("Unreleased", {"changes": unreleased}, titles)
    for version in sorted(releases, key=version_order, reverse=True):
        paragraphs += render_release(f"v{version}", releases[version], titles)
    return "\n\n".join(paragraphs) + "\n"


def record_release(history: dict[str, Any], changes: dict[str, Any], fragments: list[Path]) -> None:
    """Move the fragments into changelog.yaml, under the version in galaxy.yml."""
    version = load(Path("galaxy.yml"))["version"]
    if version in history["releases"]:
        raise ChangelogError(f"{RELEASES} already has {version}. Set the new version in galaxy.yml first.")
    history["releases"][version] = {"changes": changes, "release_date": date.today().isoformat()}
    text = yaml.dump(history, Dumper=IndentedDumper, explicit_start=True, allow_unicode=True, width=WIDTH - 30)
    RELEASES.write_text(text, encoding="utf-8")
    for path in fragments:
        path.unlink()


def run(command: str) -> None:
    titles = dict(load(CONFIG)["sections"])
    history = load(RELEASES)
    fragments = sorted(path for path in FRAGMENTS.iterdir() if not path.name.startswith("."))
    unreleased = merge_fragments(fragments, titles)
    if command == "release":
        record_release(history, unreleased, fragments)
        unreleased = {}
    text = render(history["releases"], unreleased, titles)
    if command != "check":
        OUTPUT.write_text(text, encoding="utf-8")
    elif not OUTPUT.exists() or OUTPUT.read_text(encoding="utf-8") != text:
        raise ChangelogError(f'{OUTPUT} does not match changelogs/. Run "make changelog", and commit the result.')


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=("write", "check", "release"))
    try:
        run(parser.parse_args().command)
    except ChangelogError as failure:
        sys.exit(str(failure))
