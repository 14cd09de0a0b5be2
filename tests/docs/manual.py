"""The pages of the manual, and the fenced blocks on them."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCE_OR_HEADING = re.compile(
    r"^ *```(?P<language>.*)\n(?P<text>(?:.*\n)*?) *```$|^#+ (?P<heading>.*)", re.M
)


@dataclass(frozen=True)
class Block:
    language: str
    heading: str
    line: int
    text: str


class Page:
    def __init__(self, path):
        self.path = path
        self.name = path.stem
        self.text = path.read_text()
        self.prose = re.sub(r"```.*?```", "", self.text, flags=re.S)
        self.headings = []
        self.blocks = []
        for match in FENCE_OR_HEADING.finditer(self.text):
            if match["heading"]:
                self.headings.append(match["heading"])
            else:
                line = self.text.count("\n", 0, match.start("text")) + 1
                text = textwrap.dedent(match["text"])
                self.blocks.append(Block(match["language"], self.headings[-1], line, text))

    def blocks_in(self, *languages):
        return [block for block in self.blocks if block.language in languages]

    def text_in(self, *languages):
        return "".join(block.text for block in self.blocks_in(*languages))


PAGES = {path.stem: Page(path) for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
