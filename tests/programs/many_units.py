"""usage: many_units.py OUTPUT COMPILER [FLAG...]

Builds a program of 2,000 units. All but three are the same few objects over and over, which takes
a second, not minutes. Three have the functions `needle`, `static_needle` and `inlined_needle`.
"""

import subprocess
import sys
from pathlib import Path

UNITS, KINDS, FUNCTIONS = 2000, 3, 12
NEEDLES = """
extern volatile int sink;
static inline __attribute__((always_inline)) int inlined_needle(int depth) { return sink = depth; }
static __attribute__((noinline)) int static_needle(int width) { return inlined_needle(width) + 1; }
"""


def filler(kind: int) -> str:
    """Like most units, it has far more types than code."""
    text = "extern volatile int sink;\nstruct type_0 { int end; };\n"
    for i in range(1, 41):
        members = "".join(f"long member_{j}; " for j in range(12))
        text += f"struct type_{i} {{ {members}struct type_{i - 1} *next; }};\n"
    for i in range(FUNCTIONS):
        text += (
            f"static __attribute__((used)) void filler_{kind}_{i}(struct type_{40 - i} *item)\n"
            f"{{ long value = item->member_{i} + sink; sink = value * {kind + 2}; }}\n"
        )
    return text


def main(output: Path, compiler: list[str]) -> None:
    sources = [filler(kind) for kind in range(KINDS)] + [
        NEEDLES + "int needle(int height) { return static_needle(height); }\n",
        NEEDLES + "int other(int size) { return static_needle(size) + inlined_needle(size); }\n",
        "volatile int sink;\nint needle(int);\nint main(void) { return needle(sink); }\n",
    ]
    objects = [f"{output}-{i}.o" for i in range(len(sources))]
    for i, text in enumerate(sources):
        source = output.with_name(f"unit{i}.c")
        source.write_text(text)
        subprocess.run([*compiler, "-g", "-O1", "-c", source, "-o", objects[i]], check=True)
    order = [objects[i % KINDS] for i in range(UNITS - 3)]
    for position, special in zip((700, 1400, UNITS), objects[KINDS:]):
        order.insert(position, special)
    subprocess.run([compiler[0], "-fuse-ld=lld", *order, "-o", output], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
