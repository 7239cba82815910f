"""Conversion of examples to `datasets` objects, and one builder per corpus. This module imports `datasets`."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from tempfile import TemporaryDirectory

import datasets

from ..records import Example
from .corpora import CORPORA
from .loading import Data, read_data
from .segments import get_spans

_OPTIONAL_SLOT_KEYS = ("role", "group", "value")
_OPTIONAL_EXAMPLE_KEYS = ("excluded", "requests", "words", "expect", "template")


def build_features(slot_keys: Iterable[str] = (), example_keys: Iterable[str] = ()) -> datasets.Features:
    """Return the dataset features of an example.

    Args:
        slot_keys: The optional slot fields to include.
        example_keys: The optional example fields to include.
    """
    string = datasets.Value("string")
    integer = datasets.Value("int32")
    slots = datasets.List({"label": string, "start": integer, "end": integer, **dict.fromkeys(slot_keys, string)})
    request = {"start": integer, "end": integer, "intent": string, "slots": slots, "excluded": slots}
    types = {"excluded": slots, "requests": datasets.List(request), "template": string}
    types |= dict.fromkeys(("words", "expect"), datasets.List(string))
    optional_features = {key: types[key] for key in example_keys}
    return datasets.Features({"text": string, "intent": string, "slots": slots, **optional_features})


def to_datasets(data: Data) -> datasets.DatasetDict:
    """Return the splits of `data` as in-memory datasets with identical features.

    Args:
        data: The loaded data.
    """
    keys: set[str] = set()
    for example in chain(*data.splits.values()):
        keys.update(example, *get_spans(example))
    features = build_features(
        [key for key in _OPTIONAL_SLOT_KEYS if key in keys], [key for key in _OPTIONAL_EXAMPLE_KEYS if key in keys]
    )
    dataset_dict = datasets.DatasetDict()
    for split, examples in data.splits.items():
        columns = {key: [example.get(key) for example in examples] for key in features}
        dataset_dict[split] = datasets.Dataset.from_dict(columns, features)
    return dataset_dict


class CorpusBuilder(datasets.GeneratorBasedBuilder):
    """A dataset builder for the corpus named `CORPUS`."""

    VERSION = datasets.Version("1.0.0")
    CORPUS: str

    def _info(self) -> datasets.DatasetInfo:
        corpus = CORPORA[self.CORPUS]
        return datasets.DatasetInfo(
            description=self.data.credit,
            citation=corpus["citation"],
            license=corpus["licence"],
            homepage=corpus["homepage"],
            features=build_features(),
        )

    def _split_generators(self, dl_manager: object) -> list[datasets.SplitGenerator]:
        # `datasets` interprets a list in `gen_kwargs` as shards, so the examples are passed as a tuple.
        return [
            datasets.SplitGenerator(name=split, gen_kwargs={"examples": tuple(examples)})
            for split, examples in self.data.splits.items()
        ]

    def _generate_examples(self, examples: tuple[Example, ...]) -> Iterator[tuple[int, Example]]:
        yield from enumerate(examples)

    @cached_property
    def data(self) -> Data:
        """The loaded corpus."""
        return read_data(self.CORPUS)


BUILDERS = {
    name: type(name.title().replace("_", ""), (CorpusBuilder,), {"CORPUS": name, "__module__": __name__})
    for name in CORPORA
}


def build_corpus(name: str) -> datasets.DatasetDict:
    """Build a corpus in a temporary cache directory, because the `datasets` cache does not detect source changes.

    Args:
        name: A key of `CORPORA`.
    """
    with TemporaryDirectory() as cache_directory:
        builder = BUILDERS[name](cache_dir=cache_directory)
        builder.download_and_prepare()
        return builder.as_dataset(in_memory=True)
