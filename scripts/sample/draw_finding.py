"""Draw the README's picture from the sample's report: `python scripts/sample/draw_finding.py`."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from cfvqa_core.base.workspace import SAMPLE, Workspace
from cfvqa_core.evaluation.store import open_report
from cfvqa_core.views.model_report.figures import varied

ROOT = Path(__file__).parents[2]
PHOTO, GAP, TOP = (368, 276), 22, 116  # pixels
INK, GREY, RED = "#1a1a1a", "#555555", "#b3261e"


def draw(out: Path) -> None:
    report = open_report(Workspace(ROOT), "sample-blip")
    result = report.results[0]
    found = next(each for each in result.findings.weaknesses if each.slice.kind == "count-at-least")
    answered = [(report.questions[row], result.replies[row]) for row in found.rows]
    mistakes = varied(pair for pair in answered if not pair[1].correct)

    width = GAP + len(mistakes) * (PHOTO[0] + GAP)
    sheet = Image.new("RGB", (width, TOP + PHOTO[1] + 96), "white")
    pen = ImageDraw.Draw(sheet)

    def write(left: int, top: int, text: str, size: int, colour: str = INK) -> None:
        pen.text((left, top), text, colour, ImageFont.load_default(size))

    write(GAP, 16, f"BLIP miscounts when there are {found.slice.value} or more", 36)
    figures = (
        f"It is right on {found.accuracy:.0%} of {len(found.rows)} such questions, "
        f"against {found.elsewhere:.0%} elsewhere. These are some of its mistakes."
    )
    write(GAP, 66, figures, 24, GREY)
    for place, (question, reply) in enumerate(mistakes):
        left, below = GAP + place * (PHOTO[0] + GAP), TOP + PHOTO[1]
        sheet.paste(
            ImageOps.fit(Image.open(SAMPLE / "images" / question.image), PHOTO), (left, TOP)
        )
        write(left, below + 12, question.text, 22)
        write(left, below + 46, f"BLIP: {reply.answer}", 26, RED)
        write(left + 130, below + 46, f"True answer: {question.truth}", 26)
    sheet.save(out, quality=88)


if __name__ == "__main__":
    draw(ROOT / "docs" / "finding.jpg")
