"""Mends the near miss, which is the paper's chief error."""

from collections.abc import Sequence

from winclick.elements import Match
from winclick.geometry import Box, Point
from winclick.grounding.embedded.detector import Detection
from winclick.grounding.embedded.linking import drop_duplicates


def snap(point: Point, found: Sequence[Detection], long_side: int, engine: str) -> Match:
    """A point on a control stays. One just outside moves to the control's centre, if only one is that near.

    A language model gives no confidence, so the match has the detector's score of that control, or 0 without one.
    """
    reach = min(max(12, long_side / 100), 24)  # two decimals can place a point only to a hundredth of the image
    near = drop_duplicates([d for d in found if d.box.distance(point) <= reach])
    if under := [d for d in near if d.box.contains(point)]:
        control = max(under, key=lambda d: d.box.area)
        return Match(point, control.box, control.score, control.role.capitalize(), engine)
    # A button and its caption are one control.
    near = [d for d in near if not any(o is not d and d.box.share_inside(o.box) > 0.8 for o in near)]
    if len(near) == 1:
        return Match(near[0].box.center, near[0].box, near[0].score, near[0].role.capitalize(), engine)
    return Match(point, Box(*point, point.x + 1, point.y + 1), 0, "No single control detected", engine)
