"""Usage: pack.py OUTPUT

Packs the extension as a .vsix, which is a zip of its files and two descriptions of them.
"""
import json
import sys
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

HERE = Path(__file__).resolve().parent
FILES = {"package.json": HERE / "package.json", "extension.js": HERE / "extension.js",
         "README.md": HERE / "README.md", "LICENSE.txt": HERE.parent.parent / "LICENSE"}


def main() -> None:
    package = json.loads(FILES["package.json"].read_text())
    fields = {key: escape(value) for key, value in (package | package["engines"]).items()
              if isinstance(value, str)}
    with zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr("extension.vsixmanifest", (HERE / "manifest.xml").read_text().format_map(fields))
        archive.write(HERE / "content-types.xml", "[Content_Types].xml")
        for name, path in FILES.items():
            archive.write(path, f"extension/{name}")


if __name__ == "__main__":
    main()
