"""coverage.py BUILD FOLDER...: sums gcov's counts by folder, and lists the lines that never ran."""
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

LEAST_PERCENT = 90

Lines = dict[Path, dict[int, bool]]


def read_lines(build: Path, folders: list[Path]) -> Lines:
    """Whether each line of code ran. A file that no program uses counts too."""
    objects = [build / "obj" / source.with_suffix(".o")
               for folder in folders for source in folder.rglob("*.c")]
    reports = subprocess.run(["gcov", "--json-format", "--stdout", *objects], check=True,
                             capture_output=True, text=True).stdout
    lines: Lines = defaultdict(lambda: defaultdict(bool))
    for report in reports.splitlines():
        for file in json.loads(report)["files"]:
            for line in file["lines"]:
                lines[Path(file["file"])][line["line_number"]] |= line["count"] > 0
    return lines


def print_share(lines: Lines, folder: Path, indent: str) -> float:
    ran = [flag for path in lines if path.is_relative_to(folder) for flag in lines[path].values()]
    percent = 100 * sum(ran) / max(len(ran), 1)
    print(f"{indent + str(folder):<26}{sum(ran):>7} of {len(ran):>6} lines{percent:>7.1f}%")
    return percent


def write_missed(lines: Lines, path: Path) -> None:
    missed = {file: sorted(number for number, ran in lines[file].items() if not ran)
              for file in sorted(lines) if not file.is_absolute()}
    path.write_text("".join(f"{file}: {' '.join(map(str, numbers))}\n"
                            for file, numbers in missed.items() if numbers))


def main(build: Path, *folders: Path) -> int:
    lines = read_lines(build, list(folders))
    short = []
    for folder in folders:
        if print_share(lines, folder, "") < LEAST_PERCENT:
            short.append(str(folder))
        for part in sorted(folder.iterdir()):
            if any(part.rglob("*.c")):
                print_share(lines, part, "  ")
    write_missed(lines, build / "missed.txt")
    print(f"The lines that never ran are in {build / 'missed.txt'}.")
    if short:
        print(f"Under {LEAST_PERCENT}%: {', '.join(short)}", file=sys.stderr)
    return 1 if short else 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
