"""Finds Chinese list entries by their pronunciation."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate

from ..pre_tokenizer import is_chinese
from .edit_distance import EditDistanceIndex, compute_edit_distance
from .pinyin import PinyinTable

_MAX_SPAN_UNITS = 16
_MIN_SIMILAR_SPAN_UNITS = 4
_MAX_SIMILAR_SPAN_DISTANCE_RATIO = 0.2  # edits per pinyin letter
_SEED_SYLLABLE_COUNT = 2
_SEED_NEIGHBOR_COUNT = 2  # on each side of the query in sorted order


class SoundIndex:
    """The entries of a list that have a Han character and at least two characters, by their pinyin.

    Args:
        keys: The matching keys of all entries.
        pinyin: The pronunciations.

    Attributes:
        keys_by_sound: Concatenated syllables -> the keys with that pronunciation.
    """

    def __init__(self, keys: Iterable[str], pinyin: PinyinTable) -> None:
        self.pinyin = pinyin
        chinese_keys = [key for key in keys if len(key) > 1 and is_chinese(key)] if pinyin else []
        self.keys_by_sound: dict[str, list[str]] = {}
        for sound, key in zip(pinyin.transcribe_text("\n".join(chinese_keys)).split("\n"), chinese_keys, strict=False):
            self.keys_by_sound.setdefault(sound, []).append(key)

    def __bool__(self) -> bool:
        return bool(self.keys_by_sound)

    def find_neighbors(self, sound: str, max_distance: int) -> list[tuple[int, str]]:
        """Return `(distance, key)` for the entries that sound like `sound`, or else for those within `max_distance`.

        Args:
            sound: Concatenated syllables.
            max_distance: The maximum edit distance in pinyin letters.
        """
        is_exact = sound in self.keys_by_sound or not max_distance
        sounds = [(0, sound)] if is_exact else self._edit_distance_index.find_neighbors(sound, max_distance)
        return [(distance, key) for distance, other in sounds for key in self.keys_by_sound.get(other, ())]

    def find_homophone_spans(self, syllables: list[str]) -> Iterator[tuple[int, int]]:
        """Yield `(start, end)` for each span that is pronounced like an entry.

        Args:
            syllables: The pronunciation of each unit of an utterance.
        """
        for start in range(len(syllables)):
            for end, sound in enumerate(accumulate(syllables[start : start + _MAX_SPAN_UNITS]), start + 1):
                if sound in self.keys_by_sound:
                    yield start, end

    def find_similar_spans(self, syllables: list[str]) -> set[tuple[int, int]]:
        """Return the best `(start, end)` for each entry that is similar to a span, but not equal in sound.

        Args:
            syllables: The pronunciation of each unit of an utterance.
        """
        best: dict[str, tuple[int, int, int]] = {}
        for sound, start, end in self._propose_spans(syllables):
            span_sound = "".join(syllables[start:end])
            max_distance = _MAX_SIMILAR_SPAN_DISTANCE_RATIO * len(span_sound)
            if abs(len(sound) - len(span_sound)) > max_distance or best.get(sound, (1,))[0] == 0:
                continue
            # Each edit changes at most one syllable.
            if sum(syllable not in sound for syllable in syllables[start:end]) <= max_distance:
                candidate = compute_edit_distance(span_sound, sound), start, end
                if candidate[0] <= max_distance:
                    best[sound] = min(candidate, best.get(sound, candidate))
        return {(start, end) for distance, start, end in best.values() if distance}

    def _propose_spans(self, syllables: list[str]) -> Iterator[tuple[str, int, int]]:
        """Yield `(sound, start, end)` for each span of `syllables` that starts or ends like a similar-length entry."""
        count = len(syllables)
        forward, backward = self._sorted_sounds
        reversed_syllables = [syllable[::-1] for syllable in reversed(syllables)]
        for is_reversed, sounds, sequence in ((False, forward, syllables), (True, backward, reversed_syllables)):
            for start in range(count - _MIN_SIMILAR_SPAN_UNITS + 1):
                seed = "".join(sequence[start : start + _SEED_SYLLABLE_COUNT])
                index = bisect_left(sounds, "".join(sequence[start : start + _MAX_SPAN_UNITS]))
                for neighbor in sounds[max(0, index - _SEED_NEIGHBOR_COUNT) : index + _SEED_NEIGHBOR_COUNT]:
                    if not neighbor.startswith(seed):
                        continue
                    sound = neighbor[::-1] if is_reversed else neighbor
                    end = start + len(self.keys_by_sound[sound][0])
                    for other_end in (end, end - 1, end + 1):
                        if start + _MIN_SIMILAR_SPAN_UNITS <= other_end <= count:
                            yield (
                                (sound, count - other_end, count - start) if is_reversed else (sound, start, other_end)
                            )

    @cached_property
    def _edit_distance_index(self) -> EditDistanceIndex:
        return EditDistanceIndex(self.keys_by_sound)

    @cached_property
    def _sorted_sounds(self) -> tuple[list[str], list[str]]:
        """All sounds, and all reversed sounds. Those with the longest common prefix are adjacent."""
        return sorted(self.keys_by_sound), sorted(sound[::-1] for sound in self.keys_by_sound)
