"""Prints reference.md, from the public headers and the tables of results."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).parent.parent
HEADERS = ROOT / "include" / "c3l"
FIRST = ("status", "context", "array", "options", "model", "system", "capacity", "design", "agent")
PLUMBING = re.compile(r"^#(?:ifndef|include|endif|define C3L_\w+_H$).*\n", re.MULTILINE)
KINDS = r"NUMBER|TEXT|ARRAY|\w+_RESULTS"
ROW = re.compile(rf"\b({KINDS})\((\w+),(.*?)(?=\b(?:{KINDS})\(|$)")


def paragraph(lines: list[str]) -> str:
    """Indented lines are a table, and keep their layout."""
    parts: list[str] = []
    for run in re.split(
        r"((?:^ .*\n)+)", "".join(f"{line}\n" for line in lines), flags=re.MULTILINE
    ):
        if run.startswith(" "):
            parts.append(f"```text\n{textwrap.dedent(run)}```")
        elif run.strip():
            parts.append(re.sub(r"([<*])", r"\\\1", run.strip()))
    return "\n\n".join(parts)


def section(header: Path) -> str:
    """A comment at the start of a line becomes prose, and the declarations after it code."""
    text = re.sub(
        r"^#if(?:def| defined).*?^#endif\n",
        "",
        header.read_text(encoding="utf-8"),
        flags=re.MULTILINE | re.DOTALL,
    )
    text = re.sub(
        r"^static inline ([^{]*) \{$.*?^\}$",
        r"\1;",
        PLUMBING.sub("", text),
        flags=re.MULTILINE | re.DOTALL,
    )
    parts = [f"## {header.name}"]
    for index, piece in enumerate(
        re.split(r"^/\* (.*?)\s*\*/$", text, flags=re.MULTILINE | re.DOTALL)
    ):
        if index % 2:
            parts.append(paragraph(re.sub(r"\n \* ?", "\n", piece).splitlines()))
        elif piece.strip():
            code = re.sub(r"^C3L_API |^ {8}(?= )", "", piece.strip(), flags=re.MULTILINE)
            parts.append("```c\n" + re.sub(r"\n{3,}", "\n\n", code) + "\n```")
    return "\n\n".join(parts)


def rows_of(macro: str, macros: dict[str, str]) -> list[str]:
    """A row ends with its description, and may stand for all the rows of another macro."""
    rows: list[str] = []
    for kind, name, rest in ROW.findall(macros[macro]):
        if kind in macros:
            rows += rows_of(kind, macros)
            continue
        texts = re.findall(r'"([^"]*)"', re.sub(r'"\s+"', "", rest))
        shape = " x ".join(texts[0].split()) if kind == "ARRAY" else ""
        holds = "text" if kind == "TEXT" else rest.split(",")[0].strip()
        rows.append(f"| `{name}` | {holds} | {shape} | {texts[-1]} |")
    return rows


def results() -> str:
    sources = sorted(path for path in (ROOT / "src").rglob("*.[ch]"))
    code = "".join(path.read_text(encoding="utf-8") for path in sources).replace("\\\n", " ")
    macros = dict(re.findall(r"^#define (\w+_RESULTS)\(.*?\)(.*)$", code, flags=re.MULTILINE))
    heading = "| Name | Type | Shape of an array | Meaning |\n|---|---|---|---|"
    tables = sorted(re.findall(r"^DEFINE_RESULTS\((\w+), (\w+)\)", code, flags=re.MULTILINE))
    return "\n\n".join(
        "\n".join([f"### {kind}\n", heading, *rows_of(macro, macros)]) for kind, macro in tables
    )


def main() -> None:
    names = [*FIRST, *sorted({path.stem for path in HEADERS.glob("*.h")} - {*FIRST, "c3l"})]
    print("# C reference\n\nWritten from `include/c3l/` by `docs/write_reference.py`.\n")
    print(" · ".join(f"[{name}.h](#{name}h)" for name in names))
    for name in names:
        print(f"\n{section(HEADERS / f'{name}.h')}")
        if name == "results":
            print(f"\n{results()}")


if __name__ == "__main__":
    main()
