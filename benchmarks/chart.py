"""The performance page's chart."""

import matplotlib.pyplot as plt


def save_chart(speed_ups, path):
    _, ax = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
    bars = ax.barh(list(speed_ups), [ratio - 1 for ratio in speed_ups.values()], left=1)
    ax.bar_label(bars, [f"{ratio:.3g}x" for ratio in speed_ups.values()], padding=3)
    ax.set(xscale="log", xlabel="Times faster than the original, with the same mask")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.margins(x=0.12, y=0.02)
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    ax.figure.savefig(path, dpi=110)
