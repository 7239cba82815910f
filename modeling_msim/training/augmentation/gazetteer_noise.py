"""Noise on the gazetteer features, which keeps the network from depending on complete and precise lookup tables."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from ...preprocessing.gazetteer import Gazetteer
from ...preprocessing.tags import get_slot_type, get_span_positions, get_tag_id
from . import Fraction

_MAX_FALSE_MATCH_LENGTH = 4  # tokens


@dataclass(frozen=True)
class GazetteerNoiseSettings:
    """Hyperparameters of `GazetteerNoise`. Each rate is a fraction of the utterances."""

    gazetteer_noise: bool = False
    match_dropout: Fraction = 0.3  # all true matches are removed
    gold_match_rate: Fraction = 0.1  # every gold span matches, as with complete lookup tables
    false_match_rate: Fraction = 0.15  # one slot type matches random spans


class GazetteerNoise:
    """Perturbs the gazetteer features of a batch, on its device and without host synchronization.

    Args:
        gazetteer: The gazetteer that produced the features.
        settings: The noise rates.
        device: The device of the batches.
    """

    def __init__(self, gazetteer: Gazetteer, settings: GazetteerNoiseSettings, device: torch.device) -> None:
        self.settings = settings
        # Slot types that differ only in role or group share gazetteer columns. These map types and tags to theirs.
        self.type_ids = torch.tensor(
            [gazetteer.slot_type_ids[slot["label"]] for slot in gazetteer.slots], device=device
        )
        tag_ids = get_tag_id(self.type_ids[:, None], torch.arange(4, device=device))
        self.tag_ids = functional.pad(tag_ids.flatten(), (1, 0))

    def __call__(self, matches: Tensor, labels: Tensor) -> Tensor:
        """Return a perturbed copy of `matches`.

        Args:
            matches: Gazetteer features, [batch, tokens, tags].
            labels: Gold tag ids, [batch, tokens]; negative at padding.
        """
        batch_size, length, _ = matches.shape
        device = matches.device
        dropout_draw, gold_draw, false_draw, density = torch.rand(4, batch_size, 1, 1, device=device)
        gold_tags = self.tag_ids[labels.clamp(min=0)][..., None]
        matches = matches * (dropout_draw >= self.settings.match_dropout)
        is_gold_match = (gold_tags > 0) & (gold_draw < self.settings.gold_match_rate)
        matches.scatter_add_(2, gold_tags, is_gold_match.to(matches.dtype))

        # Frequent slot types are the ones with large lookup tables, so 80% are sampled from the previous utterance.
        neighbour_tags = (gold_tags[..., 0] * torch.rand(batch_size, 1, device=device).lt(0.8)).roll(1, 0)
        token_index = (torch.rand(neighbour_tags.shape, device=device) * (neighbour_tags > 0)).argmax(1, True)
        sampled_tag = neighbour_tags.gather(1, token_index)
        uniform_type = self.type_ids[torch.randint(len(self.type_ids), (batch_size, 1), device=device)]
        slot_type = torch.where(sampled_tag > 0, get_slot_type(sampled_tag), uniform_type)

        probability = density**3 * (false_draw < self.settings.false_match_rate)
        is_start = torch.rand(batch_size, length, _MAX_FALSE_MATCH_LENGTH, device=device) < probability
        is_start[..., 0] &= dropout_draw[..., 0] > 0.5  # simulates tables with and without single-token entries
        token_mask = functional.pad(labels >= 0, (0, _MAX_FALSE_MATCH_LENGTH))
        false_matches = matches.new_zeros(batch_size, length + _MAX_FALSE_MATCH_LENGTH, 4)
        for end_offset in range(_MAX_FALSE_MATCH_LENGTH):
            is_match = is_start[..., end_offset] & token_mask[:, end_offset : end_offset + length]
            for offset, position in enumerate(get_span_positions(end_offset + 1)):
                false_matches[:, offset : offset + length, position] += is_match
        columns = get_tag_id(slot_type, torch.arange(4, device=device))[:, None].expand(batch_size, length, 4)
        return matches.scatter_add_(2, columns, false_matches[:, :length]).clamp_(max=1)
