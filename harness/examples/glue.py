"""Count the lines that an example spends on the formatter.

A line counts if it names the formatter, the view or memories, and so does all that is indented
under it: a whole hook, or the rest of a long call. Comments, closing brackets and the imports of
other packages do not count.
"""

import re

_OURS = re.compile(r"formatter|view|memories", re.IGNORECASE)
_PROSE = re.compile(r'""".*?"""|(?:^|\s)(?:#|//) [^\n]*', re.DOTALL)


def glue_in(source: str) -> list[str]:
    lines, depth_of_ours = [], None
    for line in _PROSE.sub("", source).splitlines():
        if not re.search(r"\w", line):
            continue
        depth = len(line) - len(line.lstrip())
        if depth_of_ours is not None and depth > depth_of_ours:
            lines.append(line)
        elif _OURS.search(line):
            lines.append(line)
            depth_of_ours = depth
        else:
            depth_of_ours = None
    return lines
