"""Downloads and converts the suite's models, unless the folder already has them."""

import argparse
from pathlib import Path

from checkpoint import Checkpoint
from gguf_file import write_bert, write_llama
from whisper_file import write_whisper

_MODELS = (
    ("HuggingFaceTB/SmolLM2-135M-Instruct", "chat.gguf", write_llama),
    ("sentence-transformers/all-MiniLM-L6-v2", "embedding.gguf", write_bert),
    ("openai/whisper-tiny", "transcription.bin", write_whisper),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, filename, write in _MODELS:
        path = folder / filename
        if not path.exists():
            print(f"Converting {name}", flush=True)
            # An interrupted run must not leave a file that looks whole.
            unfinished = path.with_suffix(".part")
            write(Checkpoint(name), unfinished)
            unfinished.replace(path)


if __name__ == "__main__":
    main()
