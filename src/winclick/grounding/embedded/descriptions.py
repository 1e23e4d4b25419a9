"""Controls in words."""

from winclick.elements import Role
from winclick.grounding.embedded.linking import CHOICES, INPUTS
from winclick.grounding.embedded.screen import Screen

_NOUNS = {Role.COMBO: "combo box", Role.RADIO: "radio button"}
_NAMEABLE = 0.45  # below this likeness to the nearest known icon, its name would be a guess


def describe_control(screen: Screen, index: int) -> str:
    control = screen.controls[index]
    noun, label = _NOUNS.get(control.role, control.role.value), control.label.text.rstrip(": ") if control.label else ""
    if control.role in (*INPUTS, *CHOICES):
        showing = f' showing "{control.text}"' if control.text else ""
        return (f'"{label}" {noun}' if label else noun.capitalize()) + showing
    if control.text or label:
        return f'"{control.text or label}" {noun}'
    name = screen.glyph_names[index] if screen.glyph_sureness[index] >= _NAMEABLE else ""
    if name.endswith(("icon", "logo", "button")):
        return name.capitalize()
    return f"{name or 'unnamed'} {noun}".capitalize()
