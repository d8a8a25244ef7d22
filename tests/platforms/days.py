"""Three days of text, and the commands that add them."""

from dataclasses import dataclass
from pathlib import Path

from tests.corpora import QUESTIONS, small_documents, write_documents

SUNDAY, MONDAY, SATURDAY = "2026-01-04", "2026-01-05", "2026-01-03"


@dataclass(frozen=True)
class Days:
    folder: Path

    @property
    def config(self):
        return self.folder / "run.yaml"

    def write(self):
        questions = self.folder / "questions.txt"
        questions.write_text(QUESTIONS)
        self.config.write_text(
            f"tokenizer: whitespace\nwindow: 4\ndim: 12\nblock-words: 200\nquestions: {questions}\n"
        )
        for seed, day in enumerate((SUNDAY, MONDAY, SATURDAY)):
            documents = small_documents(seed, 600)
            if day == SUNDAY:  # One document is long enough to be cut into blocks.
                documents.append([word for each in small_documents(9, 1000) for word in each])
            write_documents(self.text(day), documents)
        return self

    def text(self, day):
        return self.folder / f"{day}.txt"

    def options(self, day, output, text=None):
        names = "--batch", day, "--run-id", day
        return ["--config", self.config, "--input", text or self.text(day), "--output", output, *names]
