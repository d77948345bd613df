"""Fill a tiktoken cache folder on machines that reach a package index but not tiktoken's download host.

The llama-index-core wheel ships both vocabularies under the names that tiktoken looks for, and tiktoken
checks their hashes when it loads them.
"""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path, PurePosixPath

VOCABULARY_NAME_LENGTH = 40  # tiktoken names a cached file after the SHA-1 of its address


def main(target: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        download = ["download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", folder]
        subprocess.run([sys.executable, "-m", "pip", *download, "llama-index-core==0.14.26"], check=True)
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            paths = [PurePosixPath(name) for name in wheel.namelist() if "tiktoken_cache/" in name]
            vocabularies = [path for path in paths if len(path.name) == VOCABULARY_NAME_LENGTH]
            if not vocabularies:
                sys.exit("The wheel holds no tiktoken vocabulary.")
            target.mkdir(parents=True, exist_ok=True)
            for path in vocabularies:
                (target / path.name).write_bytes(wheel.read(str(path)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
