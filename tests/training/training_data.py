"""Small datasets and utilities that the training tests share."""

from helpers import SHORT_PRESET, build_example
from safetensors.torch import load_file

ONE_EPOCH = {"preset": SHORT_PRESET, "epochs": 1}
ROUTES = [("Oslo", "Lima"), ("Lima", "Rome"), ("Rome", "Kyiv"), ("Kyiv", "Bern"), ("Bern", "Oslo")]
FLIGHTS = [
    build_example(
        f"fly from [from/city:{a}] to [目的 地:{b}]" if index % 2 else f"fly to [目的 地:{b}] from [from/city:{a}]",
        "book #1",
    )
    for index, (a, b) in enumerate(ROUTES)
]
GREETINGS = [build_example(text, "no") for text in ("hello", "hi there", "good morning", "hey", "hello again")]


def load_weights(directory):
    return load_file(directory / "model.safetensors")
